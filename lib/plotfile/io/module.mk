# The plotfile library. HDF5 is loaded on first use from where it is found now; HDF5=0 leaves it out.
HDF5_PACKAGE ?= $(firstword $(foreach name,hdf5-serial hdf5,\
                    $(shell $(PKG_CONFIG) --exists $(name) 2>/dev/null && echo $(name))))
# RHEL's HDF5 has no pkg-config file, and lies where the compiler looks.
HDF5_CFLAGS ?= $(call pkg_cflags,$(HDF5_PACKAGE))
HDF5_FOLDERS := $(patsubst -L%,%,$(filter -L%,$(call pkg_libs,$(HDF5_PACKAGE))))
HDF5_LINK := $(firstword $(realpath $(HDF5_FOLDERS:%=%/libhdf5.so) \
                                    $(shell $(CC) -print-file-name=libhdf5.so)))
HDF5_LIBRARY ?= $(if $(HDF5_LINK),$(dir $(HDF5_LINK))$(shell readelf -d $(HDF5_LINK) \
                    | sed -n 's/.*SONAME.*\[\(.*\)\]/\1/p'))
HDF5_FLAGS := $(if $(and $(filter-out 0,$(or $(HDF5),1)),$(HDF5_LIBRARY)),\
                  $(HDF5_CFLAGS) -DHDF5_LIBRARY='"$(HDF5_LIBRARY)"')
TIDY_FLAGS += $(HDF5_FLAGS)

HDF5_OBJECTS := $(foreach flavour,tools sanitized,$(call objects,$(flavour),lib/plotfile/io/h5.c))
$(HDF5_OBJECTS): MODULE_CFLAGS += $(HDF5_FLAGS)
$(HDF5_OBJECTS): $(call remember,hdf5,$(if $(HDF5_FLAGS),$(HDF5_LIBRARY)))

# Fused multiply-adds would make a norm depend on the processor.
$(call objects,tools,lib/plotfile/io/kernels.c): MODULE_CFLAGS += -O3 -ffp-contract=off
$(call objects,tools,$(addprefix lib/plotfile/io/,cursor.c inflate.c sink.c)): MODULE_CFLAGS += -O3
PLOTFILE_OBJECTS := $(call objects,tools,$(wildcard lib/plotfile/io/*.c))
$(PLOTFILE_OBJECTS): MODULE_CFLAGS += -fno-semantic-interposition

PLOTFILE_LIBRARY := $(BUILD)/lib/librankwise-plotfile.so
TARGETS += $(PLOTFILE_LIBRARY) $(BUILD)/lib/pkgconfig/rankwise-plotfile.pc

PLOTFILE_LINK_FLAGS := -shared -Wl,-soname,librankwise-plotfile.so.0,-z,defs \
                       -Wl,--version-script,lib/plotfile/io/exports.map $(call pkg_libs,zlib) \
                       -pthread -lm -ldl
$(PLOTFILE_LIBRARY).0: $(PLOTFILE_OBJECTS) $(TOOLS) lib/plotfile/io/exports.map
	$(call link,$(CC),$(PLOTFILE_LINK_FLAGS))

$(PLOTFILE_LIBRARY): $(PLOTFILE_LIBRARY).0
	$(Q)ln -sf $(<F) $@

$(BUILD)/lib/pkgconfig/rankwise-plotfile.pc: lib/plotfile/io/rankwise-plotfile.pc.in Makefile
	$(call say,GEN)
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< >$@
