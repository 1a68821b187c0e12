# The parts of the solver that need no MPI.
HEAT_SERIAL := $(wildcard $(addprefix lib/solver/,array.c boxes.c checkpoint_none.c kernel*.c \
                   partition.c patch.c problem.c schedule.c settings*.c pass.c turn.c))
HEAT_SERIAL_OBJECTS := $(call objects,sanitized,$(HEAT_SERIAL))
HEAT_UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/solver/unit/test_*.c))

$(HEAT_SERIAL_OBJECTS) $(call objects,sanitized,$(wildcard tests/solver/unit/*.c)): \
    MODULE_CFLAGS += -fopenmp-simd -ffp-contract=off -DHEAT_BOUND_CHECK -DHEAT_ASSERTIONS -DRANKWISE_DISABLE
$(HEAT_UNIT_TESTS): $(HEAT_SERIAL_OBJECTS)
$(HEAT_UNIT_TESTS): private LDLIBS += $(SANITIZED_TOOLS) $(TOOL_LIBS)

# The baseline gets the best that the compiler can do for this very machine.
$(BUILD)/tests/bench/blocked_sweep: tests/bench/blocked_sweep.c
	$(call say,CC)
	$(Q)$(CC) $(C_OPTIONS) -O3 -march=native -fopenmp-simd $< -o $@

BENCH_TARGETS += $(BUILD)/tests/bench/blocked_sweep

.PHONY: test-solver-builds
test-solver-builds: $(BIN)/solver ## build and run the solver with DEBUG=TRUE and each other switch
	@bash tests/solver/builds.sh
