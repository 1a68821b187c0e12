name: pi
command: [./pi, 1000]
ranks: 4
slurm:
  nodes: 2
  time: 10:00
