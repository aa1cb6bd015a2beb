$(BUILD)/obj/analyzer/render/language.o: $(wildcard analyzer/locale/*/*.po)
