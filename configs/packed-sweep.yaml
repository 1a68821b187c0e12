# Twelve small cases in one allocation, four at a time, where an array would queue twelve jobs:
#     run-job --wait configs/packed-sweep.yaml
name: packed-sweep
command: [solver, "n_cell={n}", "diffusivity={k}", "nsteps=200", "amrex.verbose=0"]
sweep:
  n: [32, 48, 64]
  k: [0.1, 0.3, 1, 3]
pack: true
at_once: 4

slurm:
  time: 10:00 # for all of them
