# A run that may outlast its time limit. Two minutes before that the solver gets SIGUSR1, writes a
# checkpoint and stops. The job requeues itself, and the solver goes on from there.
#     run-job configs/checkpoint.yaml
name: checkpoint
ranks: 4

signal: USR1
signal_before: 120 # seconds
requeue: 10        # times, at most

slurm:
  time: 5:00

solver:
  n_cell: 128
  nsteps: 20000
  plot_int: 20000
  restart: latest
  amrex.verbose: 0
