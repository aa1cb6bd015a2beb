# Set-up, tests and checks. Each public target first installs what it needs, and then runs make
# again, so that nothing is compiled before its headers are there.

SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
PYTEST = "$$(scripts/python-tools test)/python" -B -m pytest $(PYTEST_FLAGS)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED = $(SUBMAKE) BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g $(SANITIZE)'

.PHONY: demo test frameworks test-frameworks test-traces accuracy unit-tests run-unit-tests
.PHONY: golden bench bench-diff bench-recording bench-traces

demo:
	@scripts/system-packages build simulator
	@$(SUBMAKE) -s all $(BUILD)/demo
	@scripts/demo

$(BUILD)/demo: examples/demo.c
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) $(WERROR) -O2 -g -o $@ $< -ldl

test:
	@scripts/system-packages build simulator tests safety
	@scripts/cuda-headers >/dev/null
	@$(SUBMAKE) -s all sim $(BUILD)/demo $(BUILD)/generate-ranks
	@$(SANITIZED) -s $(BUILD)/sanitized/gpuwhy unit-tests
	@$(SANITIZED) -s -j1 run-unit-tests
	$(PYTEST) -m 'not frameworks'

golden: all
	python3 -B tests/golden/outputs.py

frameworks:
	@scripts/system-packages build simulator
	@scripts/cuda-headers >/dev/null
	@$(SUBMAKE) -s sim-frameworks

test-frameworks: frameworks
	@scripts/system-packages tests safety browser
	@$(SUBMAKE) -s all $(BUILD)/generate-ranks
	@$(SANITIZED) -s $(BUILD)/sanitized/gpuwhy
	$(PYTEST) -m frameworks

# TRACES is a folder of real traces, which are too large and not ours to keep here.
TRACES ?= $(wildcard ../shared/traces)

test-traces:
	$(if $(TRACES),,$(error Name a folder of traces with an expected.json: make test-traces TRACES=DIR))
	@scripts/system-packages build simulator
	@$(SUBMAKE) -s all
	python3 -B tests/traces/check_real.py $(BUILD)/gpuwhy "$(TRACES)"
	python3 -B tests/ranks/check_real_ranks.py $(BUILD)/gpuwhy "$(TRACES)"

# One after another, and on past a missed target.
bench:
	@$(MAKE) --no-print-directory -k -j1 bench-capture bench-recording bench-traces bench-ranks bench-page bench-diff

bench-diff: frameworks
	@$(SUBMAKE) -s all
	python3 -B tests/bench/diff_noise.py $(DIFF_FLAGS)

bench-recording: frameworks
	@$(SUBMAKE) -s all
	python3 -B tests/bench/top_cost.py
	python3 -B tests/bench/long_run.py $(RECORDING_FLAGS)

bench-traces:
	@scripts/system-packages build simulator
	@$(SUBMAKE) -s all
	python3 -B tests/bench/import_speed.py $(BUILD)/gpuwhy "$$(scripts/python-tools peer)/python" "$(TRACES)"

# ACCURACY_FLAGS takes the script's options and job names, as in ACCURACY_FLAGS="--repeats 1 'log*'".
accuracy: frameworks
	@$(SUBMAKE) -s all
	python3 -B tests/bench/accuracy.py --build $(BUILD) $(ACCURACY_FLAGS)

# Each tests/unit/test_*.c is a program, linked with the other files there and with the analyzer.
UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(UNIT_SOURCES)) $(ANALYZER_LIBRARY)

$(BUILD)/obj/tests/unit/%.o: tests/unit/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(ANALYZER_INCLUDES) -iquote preload -c -o $@ $<

$(UNIT_TESTS): $(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT:%.c=$(BUILD)/obj/%.o)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS) -lcmocka

unit-tests: $(UNIT_TESTS)

run-unit-tests: unit-tests
	@set -e; for test in $(UNIT_TESTS); do $$test; done

include tests/lint.mk tests/page/page.mk tests/ranks/ranks.mk
include tests/gpu/gpu.mk
include tests/safety/safety.mk tests/fuzz/fuzz.mk tests/bench/capture.mk
