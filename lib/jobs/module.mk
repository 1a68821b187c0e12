# What the scripts that run-job writes call when they run.
JOB_PARTS := $(BUILD)/libexec/rankwise/job-runner $(BUILD)/lib/rankwise/job.sh
TARGETS += $(JOB_PARTS)
$(BIN)/run-job: | $(JOB_PARTS)

$(BUILD)/libexec/rankwise/job-runner: $(BUILD)/obj/tools/lib/jobs/main.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

$(BUILD)/lib/rankwise/job.sh: lib/sh/job.sh lib/launch/slurm/submit.sh
	$(call say,COPY)
	$(Q)cat $^ >$@
