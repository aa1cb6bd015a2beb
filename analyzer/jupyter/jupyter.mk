$(BUILD)/obj/analyzer/cli/jupyter.o: $(wildcard analyzer/jupyter/*.py)
