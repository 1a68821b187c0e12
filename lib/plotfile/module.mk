# Fused multiply-adds would make a norm depend on the processor.
$(BUILD)/obj/tools/lib/plotfile/kernels.o: MODULE_CFLAGS += -O3 -ffp-contract=off
