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

# The solver with its CUDA source compiled for the CPU, under the sanitizers.
EMULATED_OBJECTS := $(BUILD)/obj/emulated/device.o $(BUILD)/obj/emulated/emulator.o
$(BUILD)/obj/emulated/device.o: lib/solver/cuda/device.cu
$(BUILD)/obj/emulated/emulator.o: tests/solver/emulator/emulator.cpp
$(EMULATED_OBJECTS):
	$(call say,CXX)
	$(Q)$(CXX) -std=c++17 -O1 -g -Wall -Wextra -Wno-unknown-pragmas -Wno-clobbered $(if $(WERROR),-Werror) \
	    -U_FORTIFY_SOURCE -fcf-protection=none -ffp-contract=off $(SANITIZERS) \
	    -Ilib -Itests/solver/emulator -MMD -MP -x c++ -c $(filter %.cu %.cpp,$^) -o $@

$(BUILD)/tests/solver/emulated/solver: $(HEAT_OBJECTS) $(HEAT_ON_GPU) $(EMULATED_OBJECTS) \
                                       $(HEAT_TOOLS) $(BUILD)/lib/librankwise.so
	$(call link,$(MPICC),$(SANITIZERS) -lstdc++ $(HEAT_LINK) -Xlinker -rpath=$(abspath $(BUILD)/lib))

TEST_TARGETS += $(BUILD)/tests/solver/emulated/solver

# Wherever there is nvcc, the real thing is built too, for one architecture.
ifneq ($(CUDA_ROOT),)
$(BUILD)/obj/cuda/one_architecture.o: lib/solver/cuda/device.cu
	$(call compile_cuda,90,-fmad=false -Xptxas -warn-spills)

$(BUILD)/tests/solver/cuda/solver: $(HEAT_OBJECTS) $(HEAT_ON_GPU) \
        $(BUILD)/obj/cuda/one_architecture.o $(HEAT_TOOLS) $(BUILD)/lib/librankwise.so
	$(call link,$(MPICC),$(CUDA_LIBS) $(HEAT_LINK) -Xlinker -rpath=$(abspath $(BUILD)/lib))

TEST_TARGETS += $(BUILD)/tests/solver/cuda/solver
endif
