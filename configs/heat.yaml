# The heat equation on four ranks. `run-job configs/heat.yaml` submits it, and --local runs it here.
# The solver reads the `solver` mapping of this same file.
name: heat
command: [solver, "{config}"]
ranks: 4

slurm:
  nodes: 1-2
  time: 10:00 # minutes:seconds

solver:
  n_cell: 128
  max_grid_size: 64
  nsteps: 600
  plot_int: 300
  amrex.verbose: 0
