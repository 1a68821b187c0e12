LAUNCH_TESTS := $(BUILD)/tests/launch

$(LAUNCH_TESTS)/peek: $(BUILD)/obj/tools/tests/launch/programs/peek.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

$(addprefix $(LAUNCH_TESTS)/,act stall observe): $(LAUNCH_TESTS)/%: tests/launch/programs/%.c
	$(call say,MPICC)
	$(Q)$(MPICC) -g -O0 -pthread $< -o $@

TEST_TARGETS += $(addprefix $(LAUNCH_TESTS)/,peek act stall observe)
BENCH_TARGETS += $(LAUNCH_TESTS)/peek $(LAUNCH_TESTS)/act $(LAUNCH_TESTS)/stall

.PHONY: test-time-limit
test-time-limit: all $(TEST_TARGETS) ## let a job run into a real Slurm time limit (90 s)
	@bash tests/launch/time_limit.sh

.PHONY: test-other-mpis
test-other-mpis: all $(TEST_TARGETS) ## compare jobs with and without Rankwise under each MPI in ENVIRONMENTS=FOLDER
	@bash tests/launch/other_mpis.sh "$(ENVIRONMENTS)"
