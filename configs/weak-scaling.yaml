# The same work for each rank, so the time should not change:
#     run-job --wait configs/weak-scaling.yaml
name: weak-scaling
scaling: weak
sweep: # values that belong together
  - {ranks: 1, length: 1}
  - {ranks: 2, length: 2}
  - {ranks: 4, length: 4}
at_once: 1

slurm:
  time: 10:00

solver:
  n_cell: [128, 128, "128*{length}"]
  prob_hi: [1, 1, "{length}"]
  nsteps: 1500
  amrex.verbose: 0
