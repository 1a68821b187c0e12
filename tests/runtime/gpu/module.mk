# The recorder's tests, wherever there are nvcc and CUPTI. They use a tree of their own that has
# librankwise-gpu in it, so that the default build stays free of CUDA.
GPU_TESTS := $(BUILD)/tests/runtime/gpu
MPI_INCLUDES = $(filter -I%,$(shell $(MPICC) -show))
GPU_PROGRAM_LINK = -lstdc++ -L$(BUILD)/lib -lrankwise -Xlinker -rpath=$(abspath $(BUILD)/lib)
TIDY_FLAGS += -DREAL_CUPTI='""'

ifneq ($(CUPTI_LIBRARY),)
CUPTI_SONAME := $(shell readelf -d $(CUPTI_LIBRARY) | sed -n 's/.*SONAME.*\[\(.*\)\]/\1/p')
DOUBLE := $(GPU_TESTS)/double/$(CUPTI_SONAME)

$(DOUBLE): $(wildcard tests/runtime/gpu/double*) lib/runtime/gpu/nvml.h
	$(call say,CC)
	$(Q)$(CC) $(C_OPTIONS) $(CUDA_INCLUDES) -DREAL_CUPTI='"$(CUPTI_LIBRARY)"' -g0 -fPIC -shared \
	    $(filter %.c,$^) -o $@ -Wl,-soname,$(@F),--default-symver,-Bsymbolic -ldl -pthread
	$(Q)ln -sf $(@F) $(@D)/libnvidia-ml.so.1

$(GPU_TESTS)/librankwise-gpu.so: $(CUPTI_OBJECTS)
	$(call link,$(CC),$(CUPTI_INJECTION_LINK))

$(GPU_TESTS)/gpu_program.o: tests/runtime/gpu/gpu_program.cu
	$(call compile_cuda,$(firstword $(CUDA_ARCH)),-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX $(MPI_INCLUDES))

$(GPU_TESTS)/gpu_program: $(GPU_TESTS)/gpu_program.o $(DOUBLE) $(BUILD)/lib/librankwise.so
	$(call link,$(MPICC),$(DOUBLE) $(GPU_PROGRAM_LINK))

$(GPU_TESTS)/gpu_baseline.o: tests/bench/gpu_baseline.cu
	$(call compile_cuda,$(firstword $(CUDA_ARCH)))

TEST_TARGETS += $(addprefix $(GPU_TESTS)/,gpu_program librankwise-gpu.so gpu_baseline.o)
endif

$(GPU_TESTS)/real/gpu_program.o: tests/runtime/gpu/gpu_program.cu
	$(call compile_cuda,$(CUDA_ARCH),-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX $(MPI_INCLUDES))

$(GPU_TESTS)/real/gpu_program: $(GPU_TESTS)/real/gpu_program.o $(BUILD)/lib/librankwise.so
	$(call link,$(MPICC),$(CUDA_LIBS) $(GPU_PROGRAM_LINK))

$(BUILD)/tests/bench/gpu_baseline: $(BUILD)/obj/cuda/tests/bench/gpu_baseline.o
	$(call link,$(CC),$(CUDA_LIBS))

.PHONY: gpu-programs test-gpu gpu-bundle
gpu-programs: all $(GPU_TESTS)/real/gpu_program $(BUILD)/tests/bench/gpu_baseline

test-gpu: ## build with CUDA=1, run every check that needs a GPU, and print the GPU's figures
	@$(MAKE) --no-print-directory CUDA=1 gpu-programs
	@bash tests/runtime/gpu/run_on_gpu.sh

# With MPICH, which is two programs and a library, and runs from wherever it is put.
BUNDLE_MPICC ?= mpicc.mpich
BUNDLE_MPIEXEC ?= mpiexec.mpich
gpu-bundle: ## pack what test-gpu runs, with MPI, for a machine that has only CUDA
	@$(MAKE) --no-print-directory CUDA=1 HDF5=0 MPICC=$(BUNDLE_MPICC) BUILD=$(BUILD)/bundle \
	    BIN=$(BUILD)/bundle/bin -o solver gpu-programs
	@bash tests/runtime/gpu/bundle.sh $(BUILD)/bundle $(BUILD)/bundle/bin $(BUNDLE_MPIEXEC) \
	    $(BUILD)/rankwise-gpu.tar.gz
