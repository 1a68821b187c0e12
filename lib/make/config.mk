# Compilers, flags and the shared compile rule.
#
# $(BUILD) is laid out like an installed tree (include/, lib/, libexec/rankwise/, share/rankwise/),
# so a command finds its parts the same way in both. A module.mk adds to:
#   TARGETS       built by `make`; whatever lands in that layout is installed
#   TEST_TARGETS  built by `make test`
#   BENCH_TARGETS built by `make bench`
SHELL := bash
MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:

BUILD ?= build
BIN ?= bin
MPICC ?= mpicc
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
BASE_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DRANKWISE_VERSION='"$(VERSION)"' \
                 -Ilib -Ilib/include

# A module sets MODULE_CFLAGS on its objects for what only it needs.
C_OPTIONS = -std=gnu11 $(BASE_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) $(MODULE_CFLAGS)

# $(call pkg_cflags,NAME) and $(call pkg_libs,NAME); other people's headers are not ours to warn of.
pkg_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null))
pkg_libs = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)

# $(call objects,FLAVOUR,SOURCES): where those sources' objects go.
objects = $(patsubst %.c,$(BUILD)/obj/$(1)/%.o,$(2))

# $(call remember,NAME,TEXT): a file that changes when TEXT does, for objects to depend on.
# It is written only when they are wanted, so building for a second MPI leaves the solver alone.
remember = $(eval CHOICE_$(1) := $$(strip $$(2)))$(BUILD)/obj/$(1).choice

.PHONY: always
$(BUILD)/obj/%.choice: always
	@mkdir -p $(@D); [[ -e $@ && $$(<$@) == "$(CHOICE_$*)" ]] || echo "$(CHOICE_$*)" >$@

Q := $(if $(V),,@)
say = @$(if $(V),:,printf '  %-5s %s\n' $(1) $@); mkdir -p $(@D)

# $(call compile,COMPILER,MORE FLAGS)
define compile
$(call say,CC)
$(Q)$(1) $(C_OPTIONS) $(2) -MMD -MP -c $< -o $@
endef

# $(call link,COMPILER,LIBRARIES AND FLAGS)
define link
$(call say,LINK)
$(Q)$(1) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) -Wl,--as-needed $(2) $(LDLIBS)
endef

define archive
$(call say,AR)
$(Q)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)
endef

$(call objects,tools,lib/common/cli.c lib/output/export/callgrind.c lib/output/report/html.c): \
    $(call remember,version,$(VERSION))

$(BUILD)/obj/tools/%.o: %.c
	$(call compile,$(CC),-fPIC)

$(BUILD)/obj/sanitized/%.o: %.c
	$(call compile,$(CC),-O1 $(SANITIZERS))

TARGETS := $(BUILD)/share/rankwise $(BUILD)/include

$(BUILD)/share/rankwise:
	@mkdir -p $(@D) && ln -sfnr share $@

$(BUILD)/include:
	@mkdir -p $(@D) && ln -sfnr lib/include $@
