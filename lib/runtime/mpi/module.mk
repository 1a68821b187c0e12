# librankwise-mpi: the whole runtime, and the wrappers. It needs no MPI to build; see abi.h.
MPI_LIBRARY := $(BUILD)/lib/librankwise-mpi.so
# Where to look if it has to load MPI itself, for a program that was linked with it.
MPI_FOLDERS := $(filter-out /usr/lib%,$(patsubst -L%,%,$(filter -L%,$(shell $(MPICC) -show 2>/dev/null))))

$(MPI_LIBRARY): $(call objects,runtime,$(wildcard lib/runtime/mpi/*.c)) $(RUNTIME_MPI_OBJECTS)
	$(call link,$(CC),$(RUNTIME_LDFLAGS) -Xlinker -soname=$(@F) $(MPI_FOLDERS:%=-Xlinker -rpath=%))

# The names that scripts and linked programs know from the time of one library for each MPI.
MPI_ALIASES := $(patsubst %,$(BUILD)/lib/librankwise-mpi-%.so,openmpi mpich)
$(MPI_ALIASES): $(MPI_LIBRARY)
	@ln -sf $(<F) $@

TARGETS += $(MPI_LIBRARY) $(MPI_ALIASES)
