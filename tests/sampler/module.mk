SAMPLER_HELPERS := $(BUILD)/tests/sampler/dump_samples $(BUILD)/tests/sampler/ask_stacks

$(SAMPLER_HELPERS): $(BUILD)/%: $(BUILD)/obj/tools/%.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(SAMPLER_HELPERS)
BENCH_TARGETS += $(SAMPLER_HELPERS)
