#!/bin/bash
#SBATCH -J pi -N 2 --ntasks-per-node=2 -t 10:00
export OMP_PROC_BIND=true
srun ./pi 1000
