.PHONY: fuzz
PARSER_FUZZER := $(BUILD)/tests/fuzz/fuzz_parsers
PARSER_SOURCES := tests/fuzz/fuzz_parsers.c lib/format/stored_read.c lib/format/view.c \
                  $(wildcard $(patsubst %,lib/%/*.c,config stacks profile export timeline)) \
                  $(wildcard lib/diagnose/hang*.c lib/debugger/control*.c lib/debugger/dbx*.c lib/job/job*.c)

$(PARSER_FUZZER): $(call objects,fuzzed,$(PARSER_SOURCES)) $(TOOLS)
	$(call link,$(FUZZ_CC),$(FUZZ_LIBS))

fuzz: $(PARSER_FUZZER) ## fuzz the profile, backtrace, control, yaml and inputs parsers; ONLY=NAME picks one
	@bash tests/fuzz/run.sh $< $(ONLY)
