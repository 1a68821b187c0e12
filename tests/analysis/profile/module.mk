RUN_MAKERS := $(addprefix $(BUILD)/tests/analysis/profile/,replicate_ranks unlike_ranks)

$(RUN_MAKERS): $(BUILD)/%: $(BUILD)/obj/tools/%.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(RUN_MAKERS)
BENCH_TARGETS += $(RUN_MAKERS)

# Two commands with the examples of the manual's page on adding a table. The two files that read
# the lists are compiled again, and take the place of those in the archive.
EXAMPLE := $(BUILD)/tests/analysis/profile/example
EXAMPLE_READERS := lib/analysis/tables/tables.c lib/analysis/merge/merge.c

$(EXAMPLE)/added.o: share/doc/internals/adding-a-table.md lib/analysis/tables/tables.def \
                    lib/analysis/findings/findings.def $(TOOLS)
	$(call say,CC)
	$(Q)mkdir -p $(@D)/analysis/{tables,findings}
	$(Q)sed '$$a PROFILE_TABLE(barriers)' $(word 2,$^) >$(@D)/analysis/tables/tables.def
	$(Q)sed '$$a FINDER(find_slow_start)' $(word 3,$^) >$(@D)/analysis/findings/findings.def
	$(Q)awk '/^```/ { on = /c$$/; next } on' $< >$(@D)/example.c
	$(Q)$(CC) -I$(@D) $(C_OPTIONS) -fPIC -r -nostdlib -o $@ $(@D)/example.c $(EXAMPLE_READERS)

$(EXAMPLE)/merge-profiles $(EXAMPLE)/collect-job: $(EXAMPLE)/%: $(EXAMPLE)/added.o \
                                                  $(BUILD)/obj/tools/lib/cmd/%.o $(TOOLS)
	$(call link,$(CC),$(TOOL_LIBS))

TEST_TARGETS += $(EXAMPLE)/merge-profiles $(EXAMPLE)/collect-job
