# librankwise-gpu: the part that needs CUPTI to build. The rest of this folder is in librankwise.
CUPTI_LIBRARY := $(firstword $(wildcard $(CUDA_FOLDERS:%=%/libcupti.so)))
CUPTI_FOLDER := $(dir $(CUPTI_LIBRARY))
CUPTI_OBJECTS := $(call objects,runtime,$(wildcard lib/runtime/gpu/cupti/*.c))
$(CUPTI_OBJECTS): MODULE_CFLAGS += $(CUDA_INCLUDES)
TIDY_FLAGS += $(CUDA_INCLUDES)
UNLINTED += $(if $(CUPTI_LIBRARY),,lib/runtime/gpu/cupti/% tests/runtime/gpu/%)

# As a RUNPATH, so that LD_LIBRARY_PATH can choose the CUPTI that suits a node.
CUPTI_LINK := -L$(CUPTI_FOLDER) -lcupti -Wl,--enable-new-dtags,-rpath,$(CUPTI_FOLDER)
CUPTI_INJECTION_LINK := -shared -Wl,-z,nodelete,-z,defs,--build-id $(CUPTI_LINK) -ldl

$(BUILD)/lib/librankwise-gpu.so: $(CUPTI_OBJECTS)
	$(if $(CUPTI_LIBRARY),,$(error CUDA=1 needs CUPTI: give its folder as CUDA_EXTRA))
	$(call link,$(CC),$(CUPTI_INJECTION_LINK))

TARGETS += $(if $(WITH_CUDA),$(BUILD)/lib/librankwise-gpu.so)
