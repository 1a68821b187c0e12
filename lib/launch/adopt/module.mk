# The stand-ins that `profile-ranks --adopt` puts in PATH. Debian has a pair for each MPI.
STAND_IN := $(BUILD)/libexec/rankwise/adopt/srun
STAND_IN_NAMES := $(foreach name,mpirun mpiexec,$(name) $(name).openmpi $(name).mpich) mpiexec.hydra
TARGETS += $(STAND_IN) $(STAND_IN_NAMES:%=$(dir $(STAND_IN))%)

$(STAND_IN): $(BUILD)/obj/tools/lib/launch/adopt/main.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

$(STAND_IN_NAMES:%=$(dir $(STAND_IN))%): | $(STAND_IN)
	@ln -sf $(notdir $(STAND_IN)) $@
