# librankwise-mpi-FAMILY: the whole runtime, and the wrappers for the MPI that MPICC belongs to.
# Each family has objects of its own, so one tree can hold both.
MPI_FAMILY := $(shell $(MPICC) -include mpi.h -E -dM -x c /dev/null 2>/dev/null | \
                sed -n 's/^.define OPEN_MPI .*/openmpi/p; s/^.define MPICH_NAME .*/mpich/p')

ifneq ($(MPI_FAMILY),)
# MPICC compiles and CC links, since the library must not need libmpi (host.h says why). It is told
# MPI's folder for the one case in which it has to load MPI itself.
MPI_FOLDERS := $(filter-out /usr/lib%,$(patsubst -L%,%,$(filter -L%,$(shell $(MPICC) -show 2>/dev/null))))
MPI_LIBRARY := $(BUILD)/lib/librankwise-mpi-$(MPI_FAMILY).so

$(BUILD)/obj/$(MPI_FAMILY)/%.o: %.c
	$(call compile,$(MPICC),$(RUNTIME_CFLAGS))

$(MPI_LIBRARY): $(call objects,$(MPI_FAMILY),$(wildcard lib/runtime/mpi/*.c)) $(RUNTIME_MPI_OBJECTS)
	$(call link,$(CC),$(RUNTIME_LDFLAGS) -Xlinker -soname=$(@F) $(MPI_FOLDERS:%=-Xlinker -rpath=%))

# The default is the family that was built first.
$(BUILD)/lib/librankwise-mpi.so: | $(MPI_LIBRARY)
	@ln -sf $(notdir $(MPI_LIBRARY)) $@

TARGETS += $(MPI_LIBRARY) $(BUILD)/lib/librankwise-mpi.so
endif
