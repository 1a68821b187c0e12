# The solver. Its switches have AMReX's names; share/doc/reference/solver.md says what each does.
switched_on = $(filter TRUE true 1,$(foreach name,$(1),$($(name))))

# Contraction would make results depend on the compiler and the processor.
HEAT_CFLAGS := -fopenmp -ffp-contract=off
HEAT_LIBS := -fopenmp
HEAT_TOOLS := $(TOOLS)
HEAT_SOURCES := lib/cmd/solver.c \
    $(filter-out lib/solver/checkpoint_% lib/solver/gpu_%,$(wildcard lib/solver/*.c))

ifneq ($(call switched_on,DEBUG),)
HEAT_CFLAGS += -O0 -g -U_FORTIFY_SOURCE -fstack-protector-all -fstack-clash-protection \
               -DHEAT_INIT_SNAN=true
endif
ifneq ($(call switched_on,DEBUG BOUND_CHECK),)
HEAT_CFLAGS += -DHEAT_BOUND_CHECK
endif
ifneq ($(call switched_on,DEBUG USE_ASSERTION),)
HEAT_CFLAGS += -DHEAT_ASSERTIONS
endif
ifneq ($(call switched_on,TEST),)
HEAT_CFLAGS += -ftrapping-math -fno-tree-vectorize
endif
ifneq ($(call switched_on,SANITIZE),)
HEAT_CFLAGS += $(SANITIZERS) -DHEAT_SANITIZE
HEAT_LIBS += $(SANITIZERS)
HEAT_TOOLS := $(SANITIZED_TOOLS)
endif

# PARALLEL_HDF5 is the pkg-config name of an HDF5 that was built with $(MPICC), if there is one.
# One of the other family would link, and crash in the first MPI call.
HEAT_MPI := $(shell $(MPICC) --showme:version >/dev/null 2>&1 && echo openmpi || echo mpich)
if_parallel_hdf5 = $(shell $(PKG_CONFIG) --exists $(1) \
    && ! $(PKG_CONFIG) --libs $(1) | grep -q $(filter-out $(HEAT_MPI),openmpi mpich) \
    && $(CC) $(call pkg_cflags,$(1)) -E -dM -include H5pubconf.h - </dev/null 2>&1 \
    | grep -q 'H5_HAVE_PARALLEL 1' && echo $(1))
ifneq ($(HDF5),0)
PARALLEL_HDF5 := $(or $(call if_parallel_hdf5,hdf5-$(HEAT_MPI)),$(call if_parallel_hdf5,hdf5))
endif

ifeq ($(PARALLEL_HDF5),)
HEAT_SOURCES += lib/solver/checkpoint_none.c
else
HEAT_SOURCES += lib/solver/checkpoint_format.c lib/solver/checkpoint_cells.c
HEAT_HDF5_CFLAGS := $(call pkg_cflags,$(PARALLEL_HDF5))
HEAT_CFLAGS += $(HEAT_HDF5_CFLAGS)
HEAT_LIBS += $(call pkg_libs,$(PARALLEL_HDF5))
$(BUILD)/lint/lib/solver/%: TIDY_FLAGS := $(HEAT_HDF5_CFLAGS) -fopenmp
endif

HEAT_ON_GPU := $(call objects,heat,lib/solver/gpu_cuda.c)
ifeq ($(WITH_CUDA),)
HEAT_DEVICE := $(call objects,heat,lib/solver/gpu_none.c)
else
HEAT_DEVICE := $(HEAT_ON_GPU) $(BUILD)/obj/cuda/lib/solver/cuda/device.o
HEAT_CFLAGS += -DHEAT_CUDA
HEAT_LIBS += $(CUDA_LIBS)
endif

HEAT_STAMP := $(call remember,heat,$(MPICC) $(HEAT_CFLAGS) $(HEAT_LIBS))

$(BUILD)/obj/heat/%.o: %.c $(HEAT_STAMP)
	$(call compile,$(MPICC),$(HEAT_CFLAGS))

# The runtime is found from an installed bin/, and from a checkout's.
HEAT_RPATH = $$ORIGIN/../lib:$$ORIGIN/$(shell realpath -m --relative-to=$(BIN) $(BUILD)/lib)

HEAT_OBJECTS := $(call objects,heat,$(HEAT_SOURCES))
HEAT_LINK = $(HEAT_LIBS) $(TOOL_LIBS) -L$(BUILD)/lib -lrankwise

$(BIN)/solver: $(HEAT_OBJECTS) $(HEAT_DEVICE) $(HEAT_TOOLS) $(BUILD)/lib/librankwise.so
	$(call link,$(MPICC),$(HEAT_LINK) -Xlinker -rpath='$(HEAT_RPATH)')

solver: $(BIN)/solver
	@ln -sf $< $@

TARGETS += $(BIN)/solver solver
