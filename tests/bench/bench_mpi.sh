#!/usr/bin/env bash
# What profiling adds to an MPI program, with all defaults on. IPM names libipm.so and MPIP
# libmpiP.so. ROUNDS is the number of profiled runs of each solver, and LENGTH multiplies their
# steps. Arguments choose among the parts.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../runtime/mpi/solvers.sh
source "$ROOT/tests/runtime/mpi/solvers.sh"

LIBRARY=$BUILD/lib/librankwise-mpi.so
ipm=${IPM-} mpip=${MPIP-}
unset MPIP # mpiP takes its options from it

# figures LAUNCHER...: the best of three runs, for each figure.
figures() {
    for _ in 1 2 3; do "$@" ./calls 2>&1; done | awk '$1 == "figures" {
        for (i = 2; i <= NF; i++) if (!(i in best) || $i < best[i]) best[i] = $i }
        END { print best[2], best[3], best[4], best[5] }'
}

# beside_peer NAME LIBRARY SHARE
beside_peer() {
    local theirs i added
    [[ -f $2 ]] || { bench_missing "$1" "set ${1^^} to its library"; return; }
    read -ra theirs < <(figures mpirun -n 1 env LD_PRELOAD="$2")
    for i in 0 1 2; do
        added=$(calc "${theirs[i]} - ${alone[i]}")
        bench_row "${CALLS[i]}" "${our_ns[i]} ns" "$1 $added ns" "$3 of it" "${our_ns[i]} <= $3 * $added"
    done
}

one_call() {
    local alone our_ns i CALLS=("MPI_Send to MPI_PROC_NULL" "MPI_Allreduce" "Irecv, Isend or Waitall, sizes varied")
    bench_title "Time added to one MPI call"
    mpicc -O2 -I"$ROOT/lib" "$ROOT/tests/bench/mpi_calls.c" -o calls
    read -ra alone < <(figures mpirun -n 1)
    read -ra our_ns < <(figures profile-ranks -n 1)
    for i in 0 1 2; do
        our_ns[i]=$(calc "${our_ns[i]} - ${alone[i]}")
        bench_row "${CALLS[i]}" "${our_ns[i]} ns" "two clock reads ${alone[3]} ns"
    done
    beside_peer IPM "$ipm" 0.4
    beside_peer mpiP "$mpip" 0.05
}

plain() { seconds mpirun -n 2 "${SOLVER[@]}"; }
preloaded() { seconds mpirun -n 2 -x LD_PRELOAD="$LIBRARY" "${SOLVER[@]}"; }
supervised() { seconds mpirun -n 2 profile-ranks "${SOLVER[@]}"; }
whole_command() { seconds profile-ranks -n 2 "${SOLVER[@]}"; }

start_and_exit() {
    local times i added ways=("" preloaded "mpirun profile-ranks")
    bench_title "Time added to start-up and exit, 2 ranks"
    mpicc -O2 "$ROOT/tests/runtime/mpi/programs/barrier.c" -o barrier
    SOLVER=(./barrier)
    read -ra times < <(interleave 15 plain preloaded supervised whole_command)
    for i in 1 2; do
        added=$(calc "(${times[i]} - ${times[0]}) * 1000")
        bench_row "${ways[i]}" "$added ms" "alone $(calc "${times[0]} * 1000") ms" "under 20 ms" "$added < 20"
    done
    bench_row "profile-ranks -n 2, and then its reports" "$(calc "(${times[3]} - ${times[0]}) * 1000") ms" ""
}

rank_megabytes() {
    mpirun -n 2 /usr/bin/time -f %M -a -o peaks env "$@" "${SOLVER[@]}" >output 2>&1
    calc "$(sort -n peaks | tail -n 1) / 1000 * 1.024"
    rm peaks
}

# prepare_solver NAME PREPARE...: in a folder of its own.
prepare_solver() {
    cd "$(mktemp -d -p "$SCRATCH")" || return
    "${@:2}" 2>/dev/null && command -v "${SOLVER[0]}" >/dev/null && return
    bench_missing "$1" "see tests/runtime/mpi/solvers.sh"
    return 1
}

# solver NAME PREPARE...
solver() {
    local added low high alone
    prepare_solver "$@" || return 0
    read -r added low high alone < <(paired_runs)
    bench_row "$1, time" "$added %" "95% interval $low to $high; alone $alone s" "under 1%" "$added < 1"
    alone=$(rank_megabytes)
    added=$(calc "$(rank_megabytes LD_PRELOAD="$LIBRARY") - $alone")
    bench_row "$1, memory a rank" "$added MB" "alone $alone MB" "under 8 MB" "$added < 8"
}

# By the chance of its heap's layout, which any variable changes, a rank of pisoFoam spends from 2 to
# 15% of its time giving memory back and touching it anew. This stops that on both sides.
steady_heap() {
    export MALLOC_TRIM_THRESHOLD_=1000000000 MALLOC_MMAP_THRESHOLD_=30000000
}

solvers() {
    bench_title "Added to other people's solvers, 2 ranks"
    steady_heap
    solver LAMMPS prepare_lammps $((4000 * ${LENGTH:-1}))
    solver pisoFoam prepare_pisofoam 100 $((500 * ${LENGTH:-1}))
    solver GROMACS prepare_gromacs $((1500 * ${LENGTH:-1}))
}

checked() { seconds mpirun -n 2 profile-ranks --check-mpi "${SOLVER[@]}"; }

# checked_solver NAME PREPARE...
checked_solver() {
    local alone ours
    prepare_solver "$@" || return 0
    read -r alone ours < <(interleave 3 plain checked)
    bench_row "$1" "$(calc "$ours / $alone")x" "alone $alone s" "1.2x" "$ours <= 1.2 * $alone"
}

check_mpi() {
    bench_title "Run time with --check-mpi, its report included, 2 ranks"
    steady_heap
    checked_solver LAMMPS prepare_lammps 4000
    checked_solver pisoFoam prepare_pisofoam 100 500
}

merge_checked() { seconds merge-profiles checked; }
merge_unchecked() { seconds merge-profiles unchecked; }

comparing() {
    local run with without
    bench_title "Comparing the default checks of 100,000 ranks, 64 in a file"
    cd "$SCRATCH" || return
    mpicc -g -O2 "$ROOT/tests/runtime/mpi/programs/hot_sites.c" -o hot_sites
    export RANKWISE_SAMPLE_HZ=0
    RANKWISE_OFF=heap,windows profile-ranks --out checked.2 -n 2 ./hot_sites >output 2>&1
    RANKWISE_OFF=heap,windows,checks profile-ranks --out unchecked.2 -n 2 ./hot_sites >output 2>&1
    unset RANKWISE_SAMPLE_HZ
    for run in checked unchecked; do
        "$BUILD/tests/analysis/profile/replicate_ranks" $run.2 100000 64 $run
    done
    read -r with without < <(interleave 3 merge_checked merge_unchecked)
    bench_row "added to the merge" "$(calc "$with - $without") s" "with no checks $without s" \
        "under 1 s" "$with - $without < 1"
    rm -r checked unchecked
}

(($#)) || set -- one_call start_and_exit solvers check_mpi comparing
for part; do "$part"; done
