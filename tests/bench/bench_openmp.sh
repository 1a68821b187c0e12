#!/usr/bin/env bash
# What the runtime adds to an empty parallel region of two threads.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
export OMP_NUM_THREADS=2 OMP_PROC_BIND=true OMPI_MCA_hwloc_base_binding_policy=none

plain() { mpirun -n 1 ./known tiny; }
recorded() { profile-ranks --no-collect -n 1 ./known tiny; }

bench_title "An empty OpenMP region"
for compiler in gcc clang; do
    OMPI_CC=$compiler mpicc -O2 -fopenmp "$ROOT/tests/runtime/openmp/programs/known.c" -o known
    read -r floor ours < <(interleave "${ROUNDS:-5}" plain recorded)
    more=$(calc "$ours - $floor")
    bench_row "built with $compiler" "$more ns" "on top of $floor ns" "under 100 ns" "$more < 100"
done
