$(BUILD)/obj/analyzer/text/language.o: $(wildcard analyzer/locale/*/*.po)
