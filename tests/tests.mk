# Set-up, tests and checks. Each public target first installs what it needs, and then runs make
# again, so that nothing is compiled before its headers are there.

SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
PYTEST = "$$(scripts/python-tools test)/python" -B -m pytest $(PYTEST_FLAGS)
SIDE_BY_SIDE := --numprocesses=2 --dist=loadfile
# With PYTEST_FLAGS='-k ...', one of two passes may have nothing to run.
NONE_CHOSEN = [ $$? = 5 -a -n "$(PYTEST_FLAGS)" ]
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED = $(SUBMAKE) BUILD=$(BUILD)/sanitized CFLAGS='-O1 -g $(SANITIZE)'

.PHONY: demo test frameworks test-frameworks test-traces accuracy programs unit-tests run-unit-tests
.PHONY: check golden checked-command test-programs bench bench-diff bench-recording bench-traces
.PHONY: bench-commands

demo:
	@scripts/system-packages build simulator
	@$(SUBMAKE) -s all $(BUILD)/demo
	@scripts/demo

$(BUILD)/demo: examples/demo.c
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) $(WERROR) -O2 -g -o $@ $< -ldl

check:
	@scripts/system-packages build tests
	@$(SANITIZED) -s $(BUILD)/sanitized/gpuwhy run-unit-tests
	@$(PYTEST) -q $(SIDE_BY_SIDE) tests/golden

golden: checked-command
	python3 -B tests/golden/outputs.py

test:
	@scripts/system-packages build simulator tests safety
	@$(SANITIZED) -s $(BUILD)/sanitized/gpuwhy run-unit-tests
	$(PYTEST) $(SIDE_BY_SIDE) -m 'not frameworks'

# tests/conftest.py makes one of these two before any test runs.
checked-command:
	@$(SANITIZED) -s $(BUILD)/sanitized/gpuwhy

test-programs: checked-command
	@scripts/cuda-headers >/dev/null
	@$(SUBMAKE) -s all $(if $(wildcard $(SIM_FRAMEWORK_LIBRARIES)),sim-frameworks,sim) \
		$(BUILD)/demo $(BUILD)/generate-ranks

frameworks:
	@scripts/system-packages build simulator
	@scripts/cuda-headers >/dev/null
	@$(SUBMAKE) -s sim-frameworks

test-frameworks: frameworks
	@scripts/system-packages tests safety browser
	$(PYTEST) $(SIDE_BY_SIDE) -m 'frameworks and not alone' || $(NONE_CHOSEN)
	$(PYTEST) -m alone || $(NONE_CHOSEN)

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
	@$(MAKE) --no-print-directory -k -j1 bench-capture bench-recording bench-commands bench-traces bench-ranks bench-page bench-diff

bench-commands: frameworks
	@$(SUBMAKE) -s all
	python3 -B tests/bench/command_speed.py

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

# PROGRAMS=a,b picks some, and PROGRAMS_FLAGS takes the script's other options.
programs: frameworks
	@scripts/frameworks --programs
	@$(SUBMAKE) -s all
	python3 -B tests/programs/measure_programs.py --build $(BUILD) --only '$(PROGRAMS)' $(PROGRAMS_FLAGS)

# Each tests/unit/test_*.c is a program, linked with the other files there and with the analyzer.
UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(UNIT_SOURCES))

$(BUILD)/obj/tests/unit/%.o: tests/unit/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(ANALYZER_INCLUDES) -iquote preload -c -o $@ $<

$(UNIT_TESTS): $(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT:%.c=$(BUILD)/obj/%.o) \
		$(ANALYZER_LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS) -lcmocka

unit-tests: $(UNIT_TESTS)

run-unit-tests: unit-tests $(UNIT_TESTS:%=%.run)

# A program's output is shown only if it fails, since several run at once.
$(BUILD)/unit/%.run: $(BUILD)/unit/%
	@$< >$@.log 2>&1 || { cat $@.log; exit 1; }
	@echo "$*: $$(grep -c '^\[ *OK \]' $@.log) passed"

include tests/lint.mk tests/page/page.mk tests/ranks/ranks.mk
include tests/gpu/gpu.mk
include tests/safety/safety.mk tests/fuzz/fuzz.mk tests/bench/capture.mk
