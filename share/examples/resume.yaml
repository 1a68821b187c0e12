name: resume
command: [./resume, "{run_dir}/state.txt"]
ranks: 2
signal: USR1
signal_before: 120
requeue: 10
slurm:
  time: 30:00
