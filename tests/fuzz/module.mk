.PHONY: fuzz
PARSER_FUZZER := $(BUILD)/tests/fuzz/fuzz_parsers
PARSER_SOURCES := tests/fuzz/fuzz_parsers.c lib/rundir/records/stored_read.c lib/rundir/records/view.c \
                  $(wildcard $(patsubst %,lib/%/*.c,common/config rundir/runs output/export output/text \
                      $(addprefix analysis/,stacks logs verdict profile findings timeline hang))) \
                  $(wildcard lib/launch/debugger/control*.c lib/launch/debugger/dbx*.c lib/common/regex_form.c \
                      lib/jobs/spec/*.c lib/jobs/import/*.c lib/jobs/results/*.c lib/launch/slurm/header.c \
                      lib/launch/slurm/layout.c)

$(PARSER_FUZZER): $(call objects,fuzzed,$(PARSER_SOURCES)) $(TOOLS)
	$(call link,$(FUZZ_CC),$(FUZZ_LIBS))

fuzz: $(PARSER_FUZZER) ## fuzz the profile, backtrace, log, control, cuda, slurm, result, yaml and inputs parsers; ONLY=NAME picks one
	@bash tests/fuzz/run.sh $< $(ONLY)
