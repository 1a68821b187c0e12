.PHONY: test-aarch64
test-aarch64: ## cross-build the runtime, and crash programs with it under qemu-aarch64
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/aarch64 CC=aarch64-linux-gnu-gcc \
	    $(BUILD)/aarch64/lib/librankwise.so.0
	@bash tests/runtime/crash/aarch64.sh

SIGSAFE_UNITS := cfi cfi_expression folding machine_aarch64 machine_x86_64 memory modules proc \
                 recipes call_tree unwind
SIGSAFE_ARCHIVE := $(BUILD)/obj/libsigsafe-sanitized.a

$(SIGSAFE_ARCHIVE): $(call objects,sanitized,$(SIGSAFE_UNITS:%=lib/runtime/unwind/%.c) \
                                             lib/runtime/sampler/sample_tree.c $(SHARED_SOURCES))
	$(archive)

$(BUILD)/tests/runtime/unwind/unit/test_unwind $(BUILD)/tests/runtime/unwind/unit/test_bounded: $(SIGSAFE_ARCHIVE)
