$(BUILD)/tests/simulate_hang: $(BUILD)/obj/tools/tests/bench/simulate_hang.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(BUILD)/tests/simulate_hang
BENCH_TARGETS += $(BUILD)/tests/simulate_hang
