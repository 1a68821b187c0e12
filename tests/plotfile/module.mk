# Built as a user would build it: with the public header, against the shared library.
MAKE_CUBE := $(BUILD)/tests/plotfile/make_cube
TEST_TARGETS += $(MAKE_CUBE)
BENCH_TARGETS += $(MAKE_CUBE)
MAKE_CUBE_LIBS := -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../../lib' -lrankwise-plotfile

$(MAKE_CUBE): $(call objects,tools,tests/plotfile/programs/make_cube.c) $(PLOTFILE_LIBRARY)
	$(call link,$(CC),$(MAKE_CUBE_LIBS))
