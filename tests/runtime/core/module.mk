EXAMPLE_RUNTIME := $(BUILD)/tests/runtime/core/librankwise-example.so

$(EXAMPLE_RUNTIME): $(BUILD)/obj/runtime/tests/runtime/core/example_recorder.o $(RUNTIME_OBJECTS)
	$(call link,$(CC),$(RUNTIME_LDFLAGS))

TEST_TARGETS += $(EXAMPLE_RUNTIME)
