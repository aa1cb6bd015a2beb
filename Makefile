# The product. Tests and checks are in tests/tests.mk, the simulated GPU in tests/sim/sim.mk.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 -Wno-format-nonliteral
CXX_WARNINGS := $(filter-out -Wstrict-prototypes,$(WARNINGS))
COMPILE = $(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -MMD -MP

PRELOAD_SOURCES := $(wildcard preload/*.c preload/*/*.c)
ANALYZER_SOURCES := $(wildcard analyzer/*/*.c analyzer/*/*/*.c analyzer/*/*/*.cpp)
ANALYZER_OBJECTS := $(patsubst %,$(BUILD)/obj/%.o,$(basename $(ANALYZER_SOURCES)))
# For tests and tools with a main function of their own.
ANALYZER_LIBRARY := $(filter-out $(BUILD)/obj/analyzer/cli/%,$(ANALYZER_OBJECTS))
PRELOAD_INCLUDES := -Ipreload -Iprotocol
ANALYZER_INCLUDES := -Ianalyzer -Iprotocol
ANALYZER_LIBS := -lzstd -lz -lsimdjson -lsqlite3 -lutf8proc -ldw -lelf -lstdc++ -lm -pthread -ldl

# The analysis calls many small functions across files for each event.
LTO ?= $(if $(filter file,$(origin CFLAGS)),$(shell echo 'int main(void){}' | \
	$(CC) -flto=auto -x c -o /dev/null - 2>/dev/null && echo -flto=auto))
LTO := $(LTO)

.PHONY: all clean
all: $(BUILD)/libgpuwhy.so $(BUILD)/gpuwhy

# Unwind tables let a cancellation or an exception pass through a hook. Binding at load keeps the
# dynamic linker out of signal handlers.
$(BUILD)/obj/preload/%.o: preload/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(PRELOAD_INCLUDES) -fPIC -fvisibility=hidden -fasynchronous-unwind-tables -c -o $@ $<

$(BUILD)/libgpuwhy.so: $(PRELOAD_SOURCES:%.c=$(BUILD)/obj/%.o) preload/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) -Wl,-soname,$(@F),-z,defs,-z,now \
		-Wl,-z,nodelete,-Bsymbolic,--version-script,preload/exports.map,--as-needed -pthread -ldl

$(BUILD)/obj/analyzer/%.o: analyzer/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(LTO) $(ANALYZER_INCLUDES) -c -o $@ $<

# gcc and clang tell C++ by the file's name, so one setting chooses the compiler for both languages.
$(BUILD)/obj/analyzer/%.o: analyzer/%.cpp
	@mkdir -p $(@D)
	$(CC) -std=c++17 -fno-exceptions $(CXX_WARNINGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -MMD -MP \
		$(LTO) $(ANALYZER_INCLUDES) -c -o $@ $<

$(BUILD)/gpuwhy: $(ANALYZER_OBJECTS)
	$(CC) $(CFLAGS) $(LTO) $(LDFLAGS) $(COMMAND_LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

clean:
	rm -rf $(BUILD)

# Prerequisites that the compiler cannot see, such as embedded files.
include $(wildcard analyzer/*/*.mk)
include packaging/packaging.mk
include tests/sim/sim.mk
include tests/tests.mk
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
