.PHONY: fuzz
PARSER_FUZZER := $(BUILD)/tests/fuzz/fuzz_parsers
PARSER_SOURCES := $(wildcard tests/fuzz/*.c) $(filter-out lib/plotfile/%,$(TOOL_SOURCES))

$(PARSER_FUZZER): $(call objects,fuzzed,$(PARSER_SOURCES)) $(TOOLS)
	$(call link,$(FUZZ_CC),$(FUZZ_LIBS))

fuzz: all $(PARSER_FUZZER) ## fuzz each parser that tests/fuzz/run.sh lists; ONLY=NAME picks one
	@bash tests/fuzz/run.sh $(PARSER_FUZZER) $(ONLY)
