# libpng and giflib are used if they are found; PNG=0 and GIF=0 leave them out.
PNG ?= $(if $(call pkg_libs,libpng),1,0)
GIF ?= $(if $(shell $(CC) $(CPPFLAGS) -E -include gif_lib.h - </dev/null &>/dev/null && echo found),1,0)
IMAGE_CHOICE := $(if $(filter-out 0,$(PNG)),-DHAVE_PNG) $(if $(filter-out 0,$(GIF)),-DHAVE_GIF)
IMAGE_FLAGS := $(IMAGE_CHOICE) $(call pkg_cflags,libpng)
TOOL_LIBS += $(if $(filter -DHAVE_PNG,$(IMAGE_CHOICE)),$(call pkg_libs,libpng)) \
             $(if $(filter -DHAVE_GIF,$(IMAGE_CHOICE)),-lgif)
TIDY_FLAGS += $(IMAGE_FLAGS)

ENCODERS := $(foreach flavour,tools sanitized,$(call objects,$(flavour),lib/plotfile/image/png.c lib/plotfile/image/gif.c))
$(ENCODERS): MODULE_CFLAGS += $(IMAGE_FLAGS)
$(ENCODERS): $(call remember,image,$(IMAGE_CHOICE))
