#!/usr/bin/env bash
# What recording the heap costs, and what --guard-heap does.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../runtime/mpi/solvers.sh
source "$ROOT/tests/runtime/mpi/solvers.sh"
# shellcheck disable=SC2016
RECORDED=(bash -c 'RANKWISE_RANK_PID=$$ LD_PRELOAD=$0 exec "$@"' "$BUILD/lib/librankwise-mpi.so")

pair_alone() { ./malloc_cost "$THREADS"; }
pair_recorded() { "${RECORDED[@]}" ./malloc_cost "$THREADS"; }

pairs() {
    local alone recorded
    cc -O2 -pthread -o malloc_cost "$ROOT/tests/bench/malloc_cost.c" || return
    for THREADS in 1 2; do
        read -r alone recorded < <(interleave 5 pair_alone pair_recorded)
        bench_row "Added to malloc and free, $THREADS thread(s)" "$(calc "$recorded - $alone") ns" \
            "alone $alone ns" 'at most 4 ns' "$recorded - $alone <= 4"
    done
}

# A difference this small is lost in the noise of two timings, so perf samples where the time goes.
runtime_percent() {
    RANKWISE_OFF=$1 perf record -q -F 10000 -o perf.data "${RECORDED[@]}" "${@:2}" >output 2>&1
    perf report -i perf.data --sort dso --stdio 2>/dev/null |
        awk '/librankwise/ { sum += $1 } END { print sum + 0 }' | tee percent
}

# share NAME COMMAND...
share() {
    local name=$1 percent without added
    shift
    percent=$(calc "$(runtime_percent sampler,io "$@") - $(runtime_percent sampler,io,heap "$@")")
    bench_row "$name, time" "$percent %" "and $(<percent) % in the runtime with it off" 'under 0.3%' "$percent < 0.3"
    without=$(RANKWISE_OFF=heap peak_megabytes "${RECORDED[@]}" "$@")
    added=$(calc "$(peak_megabytes "${RECORDED[@]}" "$@") - $without")
    bench_row "$name, memory" "$added MB" "without the heap's record $without MB" 'at most 2 MiB' "$added <= 2.1"
}

lammps_alone() { seconds "${SOLVER[@]}"; }
lammps_guarded() { RANKWISE_GUARD_HEAP=1 seconds "${RECORDED[@]}" "${SOLVER[@]}"; }

programs() {
    local alone guarded
    command -v perf >/dev/null || { bench_missing perf 'install it'; return; }
    share Python /usr/bin/python3 "$ROOT/tests/bench/heap_churn.py"
    if prepare_pisofoam 60 200 2>/dev/null; then
        share pisoFoam pisoFoam
    else
        bench_missing OpenFOAM 'see tests/runtime/mpi/solvers.sh'
    fi
    prepare_lammps 1000 2>/dev/null || { bench_missing LAMMPS 'see tests/runtime/mpi/solvers.sh'; return; }
    share LAMMPS "${SOLVER[@]}"
    read -r alone guarded < <(interleave 3 lammps_alone lammps_guarded)
    bench_row 'LAMMPS under --guard-heap' "$(calc "$guarded / $alone")x" "alone $alone s" 'under 2x' "$guarded < 2 * $alone"
}

bench_title 'The heap'
pairs
programs
