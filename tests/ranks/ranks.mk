# Made-up jobs of many hosts, for the tests here and for the time that merging them takes.

$(BUILD)/obj/tests/ranks/%.o: tests/ranks/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(ANALYZER_INCLUDES) -c -o $@ $<

$(BUILD)/generate-ranks: $(BUILD)/obj/tests/ranks/generate.o \
		$(patsubst %.c,$(BUILD)/obj/%.o,analyzer/cli/study.c analyzer/cli/closing.c analyzer/cli/page.c \
		analyzer/cli/hosts.c analyzer/cli/one_job.c analyzer/cli/source_analysis.c \
		$(filter-out analyzer/cli/%,$(ANALYZER_SOURCES)))
	$(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

.PHONY: bench-ranks
bench-ranks:
	@scripts/system-packages build
	@$(SUBMAKE) -s all $(BUILD)/generate-ranks
	python3 -B tests/bench/merge_speed.py $(BUILD)
