RUN_MAKERS := $(addprefix $(BUILD)/tests/analysis/profile/,replicate_ranks unlike_ranks)

$(RUN_MAKERS): $(BUILD)/%: $(BUILD)/obj/tools/%.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(RUN_MAKERS)
BENCH_TARGETS += $(RUN_MAKERS)
