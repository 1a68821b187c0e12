# The solver. Its switches have AMReX's names; share/doc/solver.md says what each does.
switched_on = $(filter TRUE true 1,$(foreach name,$(1),$($(name))))

# The pkg-config name of a parallel HDF5 that was built with $(MPICC), if there is one.
hdf5_if_parallel = $(shell $(PKG_CONFIG) --exists $(1) && $(CC) $(call pkg_cflags,$(1)) -E -dM \
                       -include H5pubconf.h - </dev/null 2>&1 | grep -q 'H5_HAVE_PARALLEL 1' && echo $(1))
HEAT_MPI := $(if $(findstring mpich,$(shell $(MPICC) -show 2>/dev/null)),mpich,openmpi)
PARALLEL_HDF5 := $(if $(filter 0,$(HDF5)),,$(or $(call hdf5_if_parallel,hdf5-$(HEAT_MPI)),$(call hdf5_if_parallel,hdf5)))

# Contraction would make results depend on the compiler and the processor.
HEAT_CFLAGS := -fopenmp -ffp-contract=off
HEAT_LIBS := -fopenmp
ifneq ($(call switched_on,DEBUG),)
HEAT_CFLAGS += -O0 -g -fstack-protector-all -fstack-clash-protection -ftrapv -DHEAT_INIT_SNAN=true
endif
ifneq ($(call switched_on,DEBUG BOUND_CHECK),)
HEAT_CFLAGS += -DHEAT_BOUND_CHECK
endif
ifneq ($(call switched_on,DEBUG USE_ASSERTION),)
HEAT_CFLAGS += -DHEAT_ASSERTIONS
endif
ifneq ($(call switched_on,TEST),)
HEAT_CFLAGS += -ftrapping-math -fno-tree-loop-vectorize
endif
ifneq ($(call switched_on,SANITIZE),)
HEAT_CFLAGS += $(SANITIZERS)
HEAT_LIBS += $(SANITIZERS)
endif

HEAT_SOURCES := lib/cmd/solver.c $(filter-out lib/heat/checkpoint_%,$(wildcard lib/heat/*.c))
ifeq ($(PARALLEL_HDF5),)
HEAT_SOURCES += lib/heat/checkpoint_none.c
else
HEAT_SOURCES += lib/heat/checkpoint_format.c lib/heat/checkpoint_cells.c
HEAT_CFLAGS += $(call pkg_cflags,$(PARALLEL_HDF5))
HEAT_LIBS += $(call pkg_libs,$(PARALLEL_HDF5))
TIDY_FLAGS += $(call pkg_cflags,$(PARALLEL_HDF5))
endif

# Rewritten only when the flags change, and then every object is out of date.
HEAT_STAMP := $(BUILD)/obj/heat/flags
.PHONY: heat-flags
$(HEAT_STAMP): heat-flags
	@mkdir -p $(@D)
	@flags='$(MPICC) $(HEAT_CFLAGS) $(HEAT_LIBS)'; [ "$$(cat $@ 2>/dev/null)" = "$$flags" ] || echo "$$flags" >$@

$(BUILD)/obj/heat/%.o: %.c $(HEAT_STAMP)
	$(call compile,$(MPICC),$(HEAT_CFLAGS))

HEAT_LIBS += -L$(BUILD)/lib -lrankwise -Wl,-rpath,'$$ORIGIN/../lib:$$ORIGIN/../build/lib'

$(BIN)/solver: $(call objects,heat,$(HEAT_SOURCES)) $(TOOLS) $(BUILD)/lib/librankwise.so
	$(call link,$(MPICC),$(HEAT_LIBS) $(TOOL_LIBS))

solver: $(BIN)/solver
	@ln -sf $< $@

TARGETS += $(BIN)/solver solver
