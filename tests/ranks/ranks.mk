# Made-up jobs of many hosts, for the tests here and for the time that merging them takes.

$(BUILD)/obj/tests/ranks/%.o: tests/ranks/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(ANALYZER_INCLUDES) -c -o $@ $<

$(BUILD)/generate-ranks: $(BUILD)/obj/tests/ranks/generate.o $(ANALYZER_LIBRARY)
	$(CC) $(CFLAGS) $(LTO) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

.PHONY: bench-ranks
bench-ranks:
	@scripts/system-packages build
	@$(SUBMAKE) -s all $(BUILD)/generate-ranks
	python3 -B tests/bench/merge_speed.py $(BUILD)
