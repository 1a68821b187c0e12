#!/usr/bin/env bash
# The solver with ranks 0 and 1 under gdb, and no config file: `sbatch jobs/debug.slurm [KEY=VALUE]...`
#SBATCH --job-name=debug
#SBATCH --ntasks=4
#SBATCH --time=5:00

# Where a checkout or an installed tree has the commands. Under sbatch, $0 is only a copy.
PATH+=:$PWD/bin:${0%/*}/../bin:${0%/*}/../../../bin

exec debug-ranks --ranks 0,1 --trap-fpe --hang-timeout 60 solver "$@"
