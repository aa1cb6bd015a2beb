# Fuzzers, and the checks beside them that need a build of their own (docs/internals/fuzzing.md).

FUZZ_SECONDS ?= 60
FUZZERS ?= kineto nsys nsys-rows recording recording-blocks
FUZZ_RECORDINGS ?= $(sort $(shell find tests/recordings tests/fuzz -name '*.gpuwhy' ! -name 'part-*'))
FUZZ_BUILD := $(BUILD)/fuzz
# Tracing comparisons takes a third of the time, and the dictionary has the words that it would find.
FUZZ_CFLAGS := -O2 -g $(SANITIZE) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/target_*.c)))
FUZZ_HELPERS := $(addprefix $(BUILD)/obj/tests/fuzz/,exercise.o blocks.o excerpt.o)
FUZZ_SUPPORT := $(FUZZ_HELPERS) $(ANALYZER_LIBRARY)
RING_STRESS := $(BUILD)/tsan/ring_stress

.PHONY: fuzz test-ring

fuzz:
	@scripts/system-packages build simulator fuzz
	+@$(SUBMAKE) -s BUILD=$(FUZZ_BUILD) CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
		LDFLAGS=-fsanitize-link-c++-runtime \
		$(addprefix $(FUZZ_BUILD)/,$(FUZZ_TARGETS) recording_seeds)
	@mkdir -p $(FUZZ_BUILD)/seeds/recording $(FUZZ_BUILD)/seeds/recording-blocks
	@$(FUZZ_BUILD)/recording_seeds $(FUZZ_BUILD)/seeds $(FUZZ_RECORDINGS)
	@python3 -B tests/fuzz/trace_seeds.py $(FUZZ_BUILD)/seeds
	@tests/fuzz/run $(FUZZ_BUILD) '$(FUZZ_SECONDS)' $(FUZZERS)

$(BUILD)/obj/tests/fuzz/%.o: tests/fuzz/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(ANALYZER_INCLUDES) -iquote preload -c -o $@ $<

$(addprefix $(BUILD)/,$(FUZZ_TARGETS)): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o \
		$(BUILD)/obj/tests/fuzz/mutate.o $(FUZZ_SUPPORT)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(ANALYZER_LIBS)

$(BUILD)/recording_seeds: $(BUILD)/obj/tests/fuzz/recording_seeds.o $(FUZZ_SUPPORT)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

# These unit tests use the fuzzers' helpers. The rest is compiled with them so that it cannot go stale.
$(BUILD)/unit/test_cut $(BUILD)/unit/test_fuzz_findings: $(FUZZ_HELPERS)
unit-tests: $(patsubst %,$(BUILD)/obj/tests/fuzz/%.o,$(FUZZ_TARGETS) mutate recording_seeds)

test: test-ring

# Older ThreadSanitizers cannot cope with the address randomisation of new kernels. Containers may
# forbid turning it off.
test-ring:
	@scripts/system-packages build
	+@$(SUBMAKE) -s $(RING_STRESS)
	@if setarch -R true 2>/dev/null; then setarch -R $(RING_STRESS); else $(RING_STRESS); fi

# Unused sections are dropped, so that the reader's file does not bring in the rest of the analyzer.
$(RING_STRESS): tests/fuzz/ring_stress.c tests/fuzz/ring_stress_writer.c \
		analyzer/collect/process/ring_reader.c $(wildcard tests/fuzz/*.h preload/*.h protocol/*.h analyzer/*/*.h)
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) $(WERROR) $(ANALYZER_INCLUDES) -iquote preload -O1 -g \
		-fsanitize=thread -fno-builtin -ffunction-sections -Wl,--gc-sections -o $@ $(filter %.c,$^) -pthread

$(BUILD)/tidy/tests/fuzz/%: TIDY_FLAGS = $(ANALYZER_INCLUDES) -iquote preload
