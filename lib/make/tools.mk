# The offline modules, as one archive, and the commands that are thin mains over it. A command
# takes from the archive, and loads at run time, only what it uses.
TOOL_SOURCES := $(filter-out lib/cmd/% lib/solver/% lib/runtime/% %/main.c,\
                    $(wildcard lib/*/*.c lib/*/*/*.c))
TOOL_PACKAGES := yaml-0.1 jansson libdw libelf zlib
TOOL_LIBS := $(call pkg_libs,$(TOOL_PACKAGES)) -pthread -lm -ldl
BASE_CPPFLAGS += $(call pkg_cflags,$(TOOL_PACKAGES))

TOOLS := $(BUILD)/obj/libtools.a
SANITIZED_TOOLS := $(BUILD)/obj/libtools-sanitized.a

$(TOOLS): $(call objects,tools,$(TOOL_SOURCES))
	$(archive)

$(SANITIZED_TOOLS): $(call objects,sanitized,$(TOOL_SOURCES))
	$(archive)

# The solver links MPI, so lib/solver/module.mk builds it.
COMMANDS := $(filter-out solver,$(patsubst lib/cmd/%.c,%,$(wildcard lib/cmd/*.c)))
TARGETS += $(COMMANDS:%=$(BIN)/%)

$(COMMANDS:%=$(BIN)/%): $(BIN)/%: $(BUILD)/obj/tools/lib/cmd/%.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))
