# What all your jobs on one cluster have in common. Copy it to ~/.config/rankwise/site.yaml, or
# name it with --site. It takes any key of a job, and a job's own value wins.
slurm:
  # account: my-project
  # partition: standard
  time: 30:00
# launcher: srun --mpi=pmix --cpu-bind=cores
# modules: [gcc, openmpi]
# out: /scratch/my-name/runs
