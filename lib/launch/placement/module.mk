$(RUNTIME_SHARED): $(call objects,runtime,lib/launch/slurm/step.c)
