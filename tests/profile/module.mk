$(BUILD)/tests/profile/replicate_ranks: $(BUILD)/obj/tools/tests/profile/replicate_ranks.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(BUILD)/tests/profile/replicate_ranks
BENCH_TARGETS += $(BUILD)/tests/profile/replicate_ranks
