# The zoo of planted faults, in each language with and without optimisation.
ZOO := $(BUILD)/tests/analysis/zoo
ZOO_PROGRAMS := $(foreach level,O0 O2,$(addprefix $(ZOO)/$(level)/,c cpp f90 plugin.so))
TEST_TARGETS += $(ZOO_PROGRAMS)
BENCH_TARGETS += $(ZOO)/O2/c
MPICXX ?= $(subst mpicc,mpicxx,$(MPICC))
MPIFC ?= $(subst mpicc,mpif90,$(MPICC))

$(ZOO)/%/c: tests/analysis/zoo/programs/faults.c
	$(call say,CC)
	$(Q)$(MPICC) -g -$* -w -fopenmp $< -o $@ -ldl -lrt

$(ZOO)/%/plugin.so: tests/analysis/zoo/programs/plugin.c
	$(call say,CC)
	$(Q)$(CC) -g -$* -shared -fPIC $< -o $@

$(ZOO)/%/cpp: tests/analysis/zoo/programs/faults.cpp | $(BUILD)/lib/librankwise.so
	$(call say,CXX)
	$(Q)$(MPICXX) -g -$* -DOMPI_SKIP_MPICXX -pthread -Ilib/include $< -o $@ \
	    -L$(BUILD)/lib -Wl,-rpath,$(abspath $(BUILD)/lib) -lrankwise

$(ZOO)/%/f90: tests/analysis/zoo/programs/faults.f90
	$(call say,FC)
	$(Q)$(MPIFC) -g -$* -fcheck=bounds -J$(@D) $< -o $@

.PHONY: zoo zoo-programs
zoo-programs: $(ZOO_PROGRAMS)
zoo: all $(ZOO_PROGRAMS) ## run every planted fault in every way: -O0 and -O2, with and without gdb, mpirun and srun
	@bash tests/analysis/zoo/everything.sh
