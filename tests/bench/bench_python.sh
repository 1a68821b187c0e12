#!/usr/bin/env bash
# What profiling adds to a Python program with all defaults on, and how right its shares are.
# PYTHON names the interpreter and PY_SPY py-spy. ROUNDS is the number of profiled runs of each
# workload, and LENGTH multiplies the solver's steps. Arguments choose among the parts.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

: "${PYTHON:=/usr/bin/python3}" "${PY_SPY:=py-spy}" "${ROUNDS:=7}"
WORK=("$PYTHON" "$ROOT/tests/bench/python_work.py")
JACOBI=("$PYTHON" "$ROOT/tests/bench/python_jacobi.py")
export PYTHONHASHSEED=0

# figures COMMAND...: what the workload measured of itself.
figures() {
    "$@" 2>&1 | sed -n 's/^figures //p'
}

# For paired_runs: $MEASURE prints the seconds of the command ALONE, and of PROFILED.
plain() { "$MEASURE" "${ALONE[@]}"; }
supervised() { "$MEASURE" "${PROFILED[@]}"; }

interpreted() {
    local added low high alone theirs MEASURE=figures ALONE=("${WORK[@]}" interpret)
    local PROFILED=(profile-ranks --launcher none "${ALONE[@]}")
    bench_title "Added to interpreted code"
    read -r added low high alone < <(paired_runs)
    bench_row "calls and small objects, time" "$added %" \
        "95% interval $low to $high; alone $(calc "$alone") s" "under 1%" "$added < 1"
    command -v "$PY_SPY" >/dev/null || { bench_missing py-spy "set PY_SPY to its path"; return; }
    PROFILED=("$PY_SPY" record --rate 250 --native --format raw --output spied -- "${ALONE[@]}")
    read -r theirs low high _ < <(ROUNDS=3 paired_runs)
    bench_row "the same" "$added %" "py-spy --native at 250 Hz $theirs %" "half of it" "$added * 2 <= $theirs"
    PROFILED=("$PY_SPY" record --format raw --output spied -- "${ALONE[@]}")
    read -r theirs low high _ < <(ROUNDS=3 paired_runs)
    bench_row "the same" "$added %" "py-spy's defaults $theirs %" "half of it" "$added * 2 <= $theirs"
}

one_call() {
    local alone ours i added names=(comm.Barrier "comm.Send to PROC_NULL")
    bench_title "Time added to one mpi4py call, with its line of Python"
    for _ in 1 2 3 4; do
        figures mpirun -n 1 "${WORK[@]}" calls >>alone
        figures profile-ranks -n 1 "${WORK[@]}" calls >>ours
    done
    for i in 0 1; do
        alone[i]=$(cut -d' ' -f$((i + 1)) alone | sort -g | head -n 1)
        ours[i]=$(cut -d' ' -f$((i + 1)) ours | sort -g | head -n 1)
        added=$(calc "${ours[i]} - ${alone[i]}")
        bench_row "${names[i]}" "$added ns" "alone $(calc "${alone[i]}") ns" "under 100 ns" "$added < 100"
    done
}

shares() {
    local error
    bench_title "Shares of a known split"
    profile-ranks --launcher none --out split "${WORK[@]}" split >truth 2>output
    error=$(merge-profiles --format folded split | awk '
        NR == FNR { truth[$1] = $2; all += $2; next }
        match($0, /;part_[a-d]/) { ours[substr($0, RSTART + 1, RLENGTH - 1)] += $NF; sampled += $NF }
        END {
            for (part in truth) {
                error = 100 * (ours[part] / sampled - truth[part] / all)
                if (error * error > worst) worst = error * error
            }
            printf "%.2f", sqrt(worst)
        }' truth -)
    bench_row "worst share, 4 parts of about 1 ms each" "$error points" "the program's own clock" \
        "within 3" "$error <= 3"
}

code_objects() {
    local alone added
    bench_title "A million short-lived code objects"
    alone=$(peak_megabytes "${WORK[@]}" generate)
    added=$(calc "$(peak_megabytes profile-ranks --launcher none --no-collect "${WORK[@]}" generate) - $alone")
    bench_row "memory added" "$added MB" "alone $alone MB" "under 8 MB" "$added < 8"
}

start_and_exit() {
    local times MEASURE=seconds ALONE=(mpirun -n 2 "${JACOBI[@]}" 1)
    local PROFILED=(mpirun -n 2 profile-ranks "${JACOBI[@]}" 1)
    bench_title "Added to start-up and exit with mpi4py and NumPy, 2 ranks"
    read -ra times < <(interleave 7 plain supervised)
    bench_row "mpirun profile-ranks, with its reports" "$(calc "(${times[1]} - ${times[0]}) * 1000") ms" \
        "alone $(calc "${times[0]} * 1000") ms"
}

whole_run() {
    local added low high alone MEASURE=seconds solver=("${JACOBI[@]}" $((10000 * ${LENGTH:-1})))
    local ALONE=(mpirun -n 2 "${solver[@]}") PROFILED=(mpirun -n 2 profile-ranks "${solver[@]}")
    bench_title "Added to a solver in mpi4py and NumPy, 2 ranks"
    # As in bench_mpi.sh: whether malloc gives each temporary array back is a matter of chance.
    export MALLOC_TRIM_THRESHOLD_=1000000000 MALLOC_MMAP_THRESHOLD_=30000000
    read -r added low high alone < <(paired_runs)
    bench_row "Jacobi, time" "$added %" "95% interval $low to $high; alone $alone s" "under 1%" "$added < 1"
    alone=$(peak_megabytes mpirun -n 2 "${JACOBI[@]}" 1000)
    added=$(calc "$(peak_megabytes mpirun -n 2 profile-ranks --no-collect "${JACOBI[@]}" 1000) - $alone")
    bench_row "Jacobi, memory a rank" "$added MB" "alone $alone MB" "under 8 MB" "$added < 8"
}

(($#)) || set -- interpreted one_call shares code_objects start_and_exit whole_run
for part; do "$part"; done
