#!/bin/bash
#SBATCH --ntasks=3
#SBATCH --time=10:00
#SBATCH --output=adopted.log
eval "$(profile-ranks --adopt)"

srun --mpi=pmix ./halo
