SAMPLER_HELPERS := $(BUILD)/tests/runtime/sampler/dump_samples $(BUILD)/tests/runtime/sampler/ask_stacks

$(SAMPLER_HELPERS): $(BUILD)/%: $(BUILD)/obj/tools/%.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(SAMPLER_HELPERS)
BENCH_TARGETS += $(SAMPLER_HELPERS)
