# A study with steps and results: the solver's error against the mesh size. It takes a few seconds,
# and its report.html plots the error with a slope of -2, which is second order:
#     run-job --local configs/convergence.yaml
# The slowest sine between fixed faces keeps its shape, so the exact answer is known.
name: convergence
sweep:
  n: [16, 32, 64, 128]

solver:
  dim: 2
  n_cell: "{n}"
  bc_lo: fixed
  bc_hi: fixed
  init: mode
  amrex.verbose: 0
  tiny_profiler.enabled: 0

steps:
  - name: exact # the sine, as it will have decayed at time 1/32
    solver:
      init_amplitude: exp(-2*pi^2/32)
      nsteps: 0
      plot_int: 1
      plot_file: exact
  - name: solve
    ranks: 2
    solver:
      dt: 1/(8*{n}^2)
      nsteps: "{n}^2/4"
      plot_int: "{n}^2/4"
      plot_file: computed
  - name: compare
    command: [bash, -c, 'files=(computed*); compare-plotfiles --abs-tol 1 --format json exact00000 "${files[-1]}"']

results:
  error:
    step: compare
    json: worst.max
    max: 0.5/{n}^2 # fails the case if the solver loses its order
  heat:
    plotfile: computed*
    statistic: integral
    reference: 4/pi^2*exp(-2*pi^2/32)
    tolerance: 1%

slurm:
  time: 5:00
