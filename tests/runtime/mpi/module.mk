# The wrappers are tested on both families of MPI.
OPENMPI_MPICC ?= $(if $(filter openmpi,$(MPI_FAMILY)),$(MPICC),mpicc.openmpi)
MPICH_MPICC ?= $(if $(filter mpich,$(MPI_FAMILY)),$(MPICC),mpicc.mpich)
export OPENMPI_MPICC MPICH_MPICC
OTHER_FAMILY := $(if $(filter mpich,$(MPI_FAMILY)),openmpi,mpich)

.PHONY: other-mpi test-applications
other-mpi: $(MPI_LIBRARY)
	@$(MAKE) --no-print-directory $(BUILD)/lib/librankwise-mpi-$(OTHER_FAMILY).so \
	    MPICC=$(if $(filter mpich,$(OTHER_FAMILY)),$(MPICH_MPICC),$(OPENMPI_MPICC))

$(BUILD)/tests/runtime/mpi/dump_records: $(BUILD)/obj/tools/tests/runtime/mpi/dump_records.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += other-mpi $(BUILD)/tests/runtime/mpi/dump_records

test-applications: all $(BUILD)/tests/runtime/mpi/dump_records ## profile pisoFoam and LAMMPS, and compare with mpiP (MPIP=libmpiP.so)
	@bash tests/runtime/mpi/applications.sh
