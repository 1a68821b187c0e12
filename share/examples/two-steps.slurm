#!/bin/bash
#SBATCH --ntasks=3
#SBATCH --time=10:00
#SBATCH --output=two-steps.log

srun --mpi=pmix profile-ranks ./pi
srun --mpi=pmix profile-ranks ./halo
