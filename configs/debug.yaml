# A run that blows up, with ranks 0 and 1 under gdb and floating-point traps on. It ends at the
# first overflow, and the verdict gives the line and the values:
#     run-job --wait configs/debug.yaml
name: debug
ranks: 2

debug:
  ranks: 0,1
  control: fpe
  trap-fpe: true
  hang-timeout: 60

slurm:
  time: 5:00

solver:
  n_cell: 32
  nsteps: 2000
  dt: 0.01
  allow_unstable_dt: true
  amrex.verbose: 0
