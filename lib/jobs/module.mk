# What the scripts that run-job writes call when they run.
JOB_PARTS := $(BUILD)/libexec/rankwise/job-step $(BUILD)/lib/rankwise/job.sh
TARGETS += $(JOB_PARTS)
$(BIN)/run-job: | $(JOB_PARTS)

$(BUILD)/libexec/rankwise/job-step: $(BUILD)/obj/tools/lib/jobs/step/main.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

$(BUILD)/lib/rankwise/job.sh: lib/sh/job.sh
	$(call say,COPY)
	$(Q)cp $< $@
