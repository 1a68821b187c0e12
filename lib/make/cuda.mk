# CUDA, which only `make CUDA=1` and the GPU tests use. share/doc/reference/gpu.md has the variables.
WITH_CUDA := $(filter TRUE true 1,$(CUDA))
NVCC ?= $(or $(wildcard $(CUDA_HOME)/bin/nvcc),$(shell command -v nvcc))
CUDA_ROOT := $(if $(NVCC),$(realpath $(dir $(realpath $(NVCC)))..))
CUDA_ARCH ?= 80 90
ifneq ($(WITH_CUDA),)
$(if $(CUDA_ROOT),,$(error CUDA=1 needs nvcc: load its module, or set CUDA_HOME))
endif

# NVIDIA's installer, conda and pip each lay the toolkit out differently.
CUDA_TREES := $(CUDA_ROOT) $(CUDA_ROOT)/targets/* $(CUDA_ROOT)/extras/CUPTI $(CUDA_EXTRA)
CUDA_INCLUDES := $(addprefix -isystem ,$(if $(CUDA_ROOT),$(wildcard $(CUDA_TREES:%=%/include))))
CUDA_FOLDERS := $(if $(CUDA_ROOT),$(wildcard $(CUDA_TREES:%=%/lib64) $(CUDA_TREES:%=%/lib)))
# Static, so that a program starts on a node with no CUDA, and can say so.
CUDA_LIBS := $(CUDA_FOLDERS:%=-L%) -lcudart_static -lstdc++ -pthread -ldl -lrt

# $(call compile_cuda,ARCHITECTURES,MORE FLAGS). Newer GPUs compile the last one's PTX as they load it.
define compile_cuda
$(call say,NVCC)
$(Q)$(NVCC) -O2 -g -lineinfo -Ilib -Ilib/include $(if $(WERROR),-Werror all-warnings) \
    $(foreach arch,$(1),-gencode arch=compute_$(arch),code=sm_$(arch)) \
    -gencode arch=compute_$(lastword $(1)),code=compute_$(lastword $(1)) \
    $(2) $(NVCCFLAGS) -MMD -MP -c $< -o $@
endef

$(BUILD)/obj/cuda/%.o: %.cu $(call remember,cuda,$(NVCC) $(CUDA_ARCH) $(NVCCFLAGS))
	$(call compile_cuda,$(CUDA_ARCH),-fmad=false)
