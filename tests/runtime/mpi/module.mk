# The wrappers are tested on Open MPI and MPICH. MPICC is one of them, or Debian's names are used.
MPI_FAMILY := $(shell $(MPICC) -include mpi.h -E -dM -x c /dev/null 2>/dev/null | \
                sed -n 's/^.define OPEN_MPI .*/openmpi/p; s/^.define MPICH_NAME .*/mpich/p')
OPENMPI_MPICC ?= $(if $(filter openmpi,$(MPI_FAMILY)),$(MPICC),mpicc.openmpi)
MPICH_MPICC ?= $(if $(filter mpich,$(MPI_FAMILY)),$(MPICC),mpicc.mpich)
export OPENMPI_MPICC MPICH_MPICC

DUMP_RECORDS := $(BUILD)/tests/runtime/mpi/dump_records
$(DUMP_RECORDS): $(BUILD)/obj/tools/tests/runtime/mpi/dump_records.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(DUMP_RECORDS)

.PHONY: test-applications test-abis
test-applications: all $(DUMP_RECORDS) ## profile pisoFoam and LAMMPS, and compare with mpiP (MPIP=libmpiP.so)
	@bash tests/runtime/mpi/applications.sh

test-abis: all $(DUMP_RECORDS) ## test the runtime on other MPIs and old glibcs (ENVIRONMENTS=FOLDER)
	@bash tests/runtime/mpi/abis.sh "$(ENVIRONMENTS)" $(ONLY)

$(BUILD)/tests/runtime/mpi/unit/test_pace: $(call objects,sanitized,lib/runtime/mpi/pace.c)
