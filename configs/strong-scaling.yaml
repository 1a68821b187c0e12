# One problem on more and more ranks. The report has the speed-up and the efficiency:
#     run-job --wait configs/strong-scaling.yaml
# Add solver.plot_int=100 for plotfiles, which render-plotfile turns into an animation.
name: strong-scaling
sweep:
  ranks: [1, 2, 4]
at_once: 1 # cases that share a node would slow each other

slurm:
  time: 10:00

solver:
  n_cell: 192
  nsteps: 1000
  amrex.verbose: 0
