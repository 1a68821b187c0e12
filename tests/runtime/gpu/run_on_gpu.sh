#!/usr/bin/env bash
# `make test-gpu`, and the same command in a bundle: the checks, and then the figures.
set -uo pipefail
root=$(cd "$(dirname "$(readlink -f "$0")")/../../.." && pwd)
if [[ -d $root/bundled ]]; then
    export PATH=$root/bundled/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
    export LD_LIBRARY_PATH=$root/build/lib:$root/bundled/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    # One machine needs no network, and over TCP this MPICH can hang in MPI_Finalize.
    export UCX_TLS=self,sm
fi
export RUN_LIMIT=60
checks=(bash "$root/tests/runtime/gpu/on_gpu.sh")

"${checks[@]}" test_the_tools_and_mpi_work_on_this_machine || exit
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
RANKWISE_OUT=$scratch "$root/bin/solver" device=gpu nsteps=0 tiny_profiler.enabled=0 || exit
"${checks[@]}"
status=$?
bash "$root/tests/bench/gpu_figures.sh" || status=1
echo "test-gpu: $( ((status == 0)) && echo passed || echo FAILED) in $SECONDS s"
exit $status
