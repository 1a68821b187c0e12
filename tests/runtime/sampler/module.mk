SAMPLER_HELPERS := $(BUILD)/tests/runtime/sampler/dump_samples $(BUILD)/tests/runtime/sampler/ask_stacks

$(SAMPLER_HELPERS): $(BUILD)/%: $(BUILD)/obj/tools/%.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(SAMPLER_HELPERS)
BENCH_TARGETS += $(SAMPLER_HELPERS)

$(BUILD)/tests/runtime/sampler/unit/test_shares: $(call objects,sanitized, \
    $(addprefix lib/runtime/sampler/,sampling.c sample_tree.c history.c) lib/runtime/unwind/call_tree.c)
