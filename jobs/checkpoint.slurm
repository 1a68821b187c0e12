#!/usr/bin/env bash
# The heat equation in as many allocations as it takes: `sbatch jobs/checkpoint.slurm`.
#SBATCH --job-name=checkpoint
#SBATCH --ntasks=4
#SBATCH --time=5:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# Where a checkout or an installed tree has run-job. Under sbatch, $0 is only a copy.
PATH+=:$PWD/bin:${0%/*}/../bin:${0%/*}/../../../bin

# B: sends the signal to this shell alone, so run-job has to take its place.
exec run-job --local configs/checkpoint.yaml ranks="${SLURM_NTASKS:-2}" "$@"
