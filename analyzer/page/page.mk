$(BUILD)/obj/analyzer/page/page.o: $(wildcard analyzer/page/web/*)
