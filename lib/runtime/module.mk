# librankwise: every part of the runtime but the MPI wrappers. lib/runtime/mpi/module.mk builds
# librankwise-mpi from RUNTIME_MPI_OBJECTS and its own.
RUNTIME_WITH_MPI := lib/runtime/core/with_mpi.c
RUNTIME_SOURCES := $(filter-out lib/runtime/mpi/% $(RUNTIME_WITH_MPI),$(wildcard lib/runtime/*/*.c))
# What it shares with the offline tools.
SHARED_SOURCES := $(wildcard $(patsubst %,lib/%/*.c,common/sigsafe common/cpython rundir/records rundir/folder launch/placement))
RUNTIME_SHARED := $(BUILD)/obj/libshared-runtime.a
# It must load on an older glibc than it was built on; see glibc/moved.txt.
OLD_GLIBC := $(addprefix $(BUILD)/obj/old-glibc/,libdl.so.2 libpthread.so.0)
RUNTIME_OBJECTS := $(call objects,runtime,$(RUNTIME_SOURCES)) $(RUNTIME_SHARED) $(OLD_GLIBC)
RUNTIME_MPI_OBJECTS := $(call objects,runtime,$(RUNTIME_WITH_MPI)) $(RUNTIME_OBJECTS)

# A guest keeps its names to itself, binds at load time since a signal handler must not enter the
# loader, and cannot be unloaded from under its handlers.
RUNTIME_CFLAGS := -fPIC -fvisibility=hidden -fno-semantic-interposition -fno-plt \
                  -fasynchronous-unwind-tables -U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS
RUNTIME_LDFLAGS := -shared -Wl,-z,now,-z,nodelete,-z,defs,-Bsymbolic-functions,--build-id \
                   -Wl,--hash-style=both $(OLD_GLIBC) -lm
# Some linkers use these by default, and an older loader refuses them.
RUNTIME_LDFLAGS += $(addprefix -z ,$(shell $(CC) -Wl,--help 2>/dev/null | \
                       grep -owE 'nopack-relative-relocs|nomark-plt'))

ON_X86_64 := $(filter x86_64-%,$(shell $(CC) -dumpmachine))
$(OLD_GLIBC): lib/runtime/glibc/moved.txt lib/runtime/glibc/stub.awk
	$(call say,GEN)
	$(Q)awk -v library=$(@F) -v script=$@.map -v only_version=$(if $(ON_X86_64),,GLIBC_2.17) \
	    -f lib/runtime/glibc/stub.awk $< >$@.c
	$(Q)$(CC) -shared -fPIC -nostdlib -w $@.c -o $@ -Wl,-soname,$(@F),--version-script=$@.map

$(BUILD)/obj/runtime/%.o: %.c
	$(call compile,$(CC),$(RUNTIME_CFLAGS))

$(RUNTIME_SHARED): $(call objects,runtime,$(SHARED_SOURCES))
	$(archive)

$(BUILD)/lib/librankwise.so.0: $(RUNTIME_OBJECTS)
	$(call link,$(CC),$(RUNTIME_LDFLAGS) -Xlinker -soname=$(@F))

$(BUILD)/lib/librankwise.so: $(BUILD)/lib/librankwise.so.0
	@ln -sf $(<F) $@

$(BUILD)/lib/pkgconfig/rankwise.pc: lib/runtime/rankwise.pc.in Makefile
	$(call say,GEN)
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< >$@

TARGETS += $(BUILD)/lib/librankwise.so $(BUILD)/lib/pkgconfig/rankwise.pc
