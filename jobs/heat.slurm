#!/usr/bin/env bash
# The heat equation, profiled: `sbatch jobs/heat.slurm`, or with no Slurm `bash jobs/heat.slurm`.
# Arguments change the config: `sbatch jobs/heat.slurm solver.n_cell=256`.
#SBATCH --job-name=heat
#SBATCH --nodes=1-2
#SBATCH --ntasks=4
#SBATCH --time=10:00

# Where a checkout or an installed tree has run-job. Under sbatch, $0 is only a copy.
PATH+=:$PWD/bin:${0%/*}/../bin:${0%/*}/../../../bin
# Open MPI refuses root, which is who runs a demo in a container.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

exec run-job --local configs/heat.yaml \
    ranks="${SLURM_NTASKS:-2}" threads="${SLURM_CPUS_PER_TASK:-1}" "$@"
