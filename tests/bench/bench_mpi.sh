#!/usr/bin/env bash
# What profiling adds to an MPI program, with all defaults on. IPM names libipm.so and MPIP
# libmpiP.so. ROUNDS is the number of profiled runs of each solver. Arguments choose among the parts.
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
        bench_row "${CALLS[i]}" "${ours[i]} ns" "$1 $added ns" "1/$3 of it" "${ours[i]} * $3 <= $added"
    done
}

one_call() {
    local alone ours i CALLS=("MPI_Send to MPI_PROC_NULL" "MPI_Allreduce" "Irecv, Isend or Waitall, sizes varied")
    bench_title "Time added to one MPI call"
    mpicc -O2 -I"$ROOT/lib" "$ROOT/tests/bench/mpi_calls.c" -o calls
    read -ra alone < <(figures mpirun -n 1)
    read -ra ours < <(figures profile-ranks -n 1)
    for i in 0 1 2; do
        ours[i]=$(calc "${ours[i]} - ${alone[i]}")
        bench_row "${CALLS[i]}" "${ours[i]} ns" "two clock reads ${alone[3]} ns"
    done
    beside_peer IPM "$ipm" 2
    beside_peer mpiP "$mpip" 20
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

# Each run of ours stands between two plain ones, which takes out the machine's drift. Prints the
# median of the per cent added, the ends of its 95% interval, and a plain run's seconds.
paired_runs() {
    local round before ours after first
    first=$(plain)
    for ((round = 0; round < ${ROUNDS:-11}; round++)); do
        before=${after:-$first} ours=$(supervised) after=$(plain)
        awk "BEGIN { print (2 * $ours / ($before + $after) - 1) * 100 }"
    done | sort -g | awk -v alone="$first" '{ added[NR] = $1 } END {
        low = int((NR + 1) / 2 - 0.98 * sqrt(NR) + 0.5); low = low < 1 ? 1 : low
        printf "%.2f %.2f %.2f %s\n", added[int((NR + 1) / 2)], added[low], added[NR + 1 - low], alone }'
}

# solver NAME PREPARE...
solver() {
    local added low high alone
    mkdir "$SCRATCH/$1" && cd "$SCRATCH/$1" || return
    if ! "${@:2}" 2>/dev/null || ! command -v "${SOLVER[0]}" >/dev/null; then
        bench_missing "$1" "see tests/runtime/mpi/solvers.sh"
        return
    fi
    read -r added low high alone < <(paired_runs)
    bench_row "$1, time" "$added %" "95% interval $low to $high; alone $alone s" "under 1%" "$added < 1"
    alone=$(rank_megabytes)
    added=$(calc "$(rank_megabytes LD_PRELOAD="$LIBRARY") - $alone")
    bench_row "$1, memory a rank" "$added MB" "alone $alone MB" "under 8 MB" "$added < 8"
}

solvers() {
    bench_title "Added to other people's solvers, 2 ranks"
    # By the chance of its heap's layout, which any variable changes, a rank of pisoFoam spends from
    # 2 to 15% of its time giving memory back and touching it anew. These stop that on both sides.
    export MALLOC_TRIM_THRESHOLD_=1000000000 MALLOC_MMAP_THRESHOLD_=30000000
    solver LAMMPS prepare_lammps 4000
    solver pisoFoam prepare_pisofoam 100 500
}

(($#)) || set -- one_call start_and_exit solvers
for part; do "$part"; done
