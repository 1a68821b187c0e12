SAMPLE_DUMPER := $(BUILD)/tests/sampler/dump_samples

$(SAMPLE_DUMPER): $(BUILD)/obj/tools/tests/sampler/dump_samples.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(SAMPLE_DUMPER)
BENCH_TARGETS += $(SAMPLE_DUMPER)
