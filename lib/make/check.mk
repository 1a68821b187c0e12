# Tests, benchmarks and lint.
.PHONY: test-programs test bench lint format

# Unit tests run under ASan and UBSan. Other C files in a unit/ folder are its tests' helpers.
UNIT_SOURCES := $(wildcard tests/*/unit/test_*.c tests/*/*/unit/test_*.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
unit_helpers = $(call objects,sanitized,$(filter-out $(UNIT_SOURCES),$(wildcard tests/$(1)*.c)))

.SECONDEXPANSION:
$(UNIT_TESTS): $(BUILD)/tests/%: $(BUILD)/obj/sanitized/tests/%.o \
               $$(call unit_helpers,$$(dir $$*)) $(SANITIZED_TOOLS)
	$(call link,$(CC),$(SANITIZERS) $(TOOL_LIBS) $(call pkg_libs,cmocka))

test-programs: all $(UNIT_TESTS) $(TEST_TARGETS) ## build all that the tests need

test: test-programs ## run the tests; ONLY=WORD picks some by path
	@tests/run $(ONLY)

bench: all $(BENCH_TARGETS) ## print each speed figure beside its peer and floor; ONLY=WORD picks some
	@for bench in tests/bench/bench_*$(ONLY)*.sh; do bash "$$bench" || exit; done

C_FILES := $(shell find lib share tests -name '*.[ch]' -not -path 'tests/data/*')
CXX_FILES := $(shell find lib share tests -name '*.cpp' -not -path 'tests/data/*')
CUDA_FILES := $(shell find lib tests -name '*.cu' -o -name '*.cuh')
SHELL_FILES := $(shell find .ci lib share jobs tests -type f \
                   \( -name '*.sh' -o -name '*.bash' -o -name '*.slurm' -o -name run \) 2>/dev/null)

format: ## rewrite the C and C++ files in the house layout
	clang-format -i $(C_FILES) $(CXX_FILES) $(CUDA_FILES)

# A module.mk adds to TIDY_FLAGS what its headers need. Stamps keep a second run short.
TIDY_FLAGS += $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show 2>/dev/null))) -fopenmp
TIDY_FLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags python3 2>/dev/null))
# The analyzer's default depth would take most of CI's time.
TIDY := clang-tidy --quiet $(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=30000)
$(BUILD)/lint/%.c.ok: %.c .clang-tidy
	$(call say,TIDY)
	$(Q)out=$$($(TIDY) $< -- -std=gnu11 $(BASE_CPPFLAGS) $(TIDY_FLAGS) 2>&1) \
	    || { echo "$$out"; false; }
	@touch $@

$(BUILD)/lint/%.cpp.ok: %.cpp .clang-tidy
	$(call say,TIDY)
	$(Q)out=$$($(TIDY) $< -- -DOMPI_SKIP_MPICXX $(BASE_CPPFLAGS) $(TIDY_FLAGS) 2>&1) \
	    || { echo "$$out"; false; }
	@touch $@

# A module.mk adds to UNLINTED the files whose headers are not installed.
linted = $(filter-out $(UNLINTED),$(filter $(if $(ONLY),$(addsuffix %,$(ONLY)),%),$(1)))
lint: $(patsubst %,$(BUILD)/lint/%.ok,$(call linted,$(filter %.c,$(C_FILES)) $(CXX_FILES))) ## clang-format, clang-tidy, ShellCheck; ONLY='PATH...' picks some
	@clang-format --dry-run -Werror $(call linted,$(C_FILES) $(CXX_FILES) $(CUDA_FILES)) </dev/null
	@$(if $(call linted,$(SHELL_FILES)),shellcheck $(call linted,$(SHELL_FILES)))
