HANG_PROGRAMS := $(BUILD)/tests/simulate_hang $(BUILD)/tests/diagnose_hang

$(HANG_PROGRAMS): $(BUILD)/tests/%: $(BUILD)/obj/tools/tests/bench/%.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(BUILD)/tests/simulate_hang
BENCH_TARGETS += $(HANG_PROGRAMS)
