#!/usr/bin/env bash
# What the runtime adds to an empty parallel region of two threads.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
export OMP_NUM_THREADS=2 OMP_PROC_BIND=true

plain() { ./empty; }

# The floor drifts by more than we add, so each round is compared with its own.
added() { calc "$(profile-ranks --no-collect ./empty) - $(plain)"; }

bench_title "An empty OpenMP region"
for compiler in gcc clang; do
    $compiler -O2 -fopenmp "$ROOT/tests/bench/empty_regions.c" -o empty
    read -r floor more < <(interleave "${ROUNDS:-41}" plain added)
    merge-profiles --format json out/latest | jq -e '.parallel_regions[0].calls > 0' >/dev/null ||
        echo "failed: no region was recorded under $compiler" >&2
    bench_row "built with $compiler" "$more ns" "on top of $floor ns" "under 100 ns" "$more < 100"
done
