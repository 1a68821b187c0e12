# Built as a user would build it: with the public header, against the shared library.
MAKE_CUBE := $(BUILD)/tests/plotfile/make_cube
TEST_TARGETS += $(MAKE_CUBE)
BENCH_TARGETS += $(MAKE_CUBE)
MAKE_CUBE_LIBS := -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../../lib' -lrankwise-plotfile

$(MAKE_CUBE): $(call objects,tools,tests/plotfile/programs/make_cube.c) $(PLOTFILE_LIBRARY)
	$(call link,$(CC),$(MAKE_CUBE_LIBS))

.PHONY: test-readers fuzz-plotfile
test-readers: $(addprefix $(BIN)/,convert-plotfile inspect-plotfile) ## open converted plotfiles with ParaView, pyAMReX and yt
	bash tests/plotfile/readers.sh

FUZZ_CC ?= clang
PLOTFILE_FUZZER := $(BUILD)/tests/plotfile/fuzz_plotfile
FUZZED_SOURCES := $(wildcard lib/plotfile/*/*.c) \
                  tests/plotfile/fuzz/fuzz_plotfile.c tests/plotfile/unit/exercise.c
# clang alone objects to the end of an empty array, NULL + 0, which is harmless.
FUZZ_FLAGS := -O1 $(SANITIZERS) -fno-sanitize=pointer-overflow -fsanitize=fuzzer-no-link
FUZZ_LIBS = $(SANITIZERS) -fsanitize=fuzzer $(TOOL_LIBS)

# Only the parsers guide the search; drawing would drown them.
$(BUILD)/obj/fuzzed/%.o: %.c
	$(call compile,$(FUZZ_CC),$(if $(filter lib/plotfile/image/% lib/plotfile/render/%,$<),-O1 $(SANITIZERS),$(FUZZ_FLAGS)))

$(PLOTFILE_FUZZER): $(call objects,fuzzed,$(FUZZED_SOURCES)) $(TOOLS)
	$(call link,$(FUZZ_CC),$(FUZZ_LIBS))

fuzz-plotfile: $(PLOTFILE_FUZZER) ## fuzz the plotfile parsers with libFuzzer; ONLY=NAME picks one
	bash tests/plotfile/fuzz/run.sh $< $(ONLY)
