#!/usr/bin/env bash
# A strong and a weak scaling study in one allocation: `sbatch jobs/scaling.slurm`.
#SBATCH --job-name=scaling
#SBATCH --ntasks=4
#SBATCH --time=20:00

# Where a checkout or an installed tree has run-job. Under sbatch, $0 is only a copy.
PATH+=:$PWD/bin:${0%/*}/../bin:${0%/*}/../../../bin

run-job --local configs/strong-scaling.yaml "$@" && run-job --local configs/weak-scaling.yaml "$@"
