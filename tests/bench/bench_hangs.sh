#!/usr/bin/env bash
# Pausing 16 ranks beside gdb and eu-stack; diagnosing and watching at scale; the watchdog's delay.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1

RANKS=16
mpicc -g -O1 "$ROOT/tests/analysis/hang/programs/hangs.c" -o hangs

# start LAUNCHER...: ranks that sleep, so that the tools have the cores to themselves.
start() {
    "$@" -n "$RANKS" ./hangs asleep >log 2>&1 &
    job=$!
    wait_until 60 grep -qs started log
}

stop() {
    kill "$job"
    wait "$job"
    rm log
}

each_rank() {
    local pid
    for pid in $pids; do "$@" -p "$pid"; done
}

attached() { seconds pause-ranks "$job"; }
asked() { seconds pause-ranks out; }
with_eu_stack() { seconds each_rank eu-stack -s -i; }
per_rank() { calc "$1 * 1000 / $RANKS"; }

bench_title "pause-ranks, a rank, over $RANKS ranks"
start mpirun
pids=$(ps -o pid= --ppid "$job")
gdb_ms=$(per_rank "$(seconds each_rank gdb -nx -batch -ex 'thread apply all bt')")
if command -v eu-stack >/dev/null; then
    read -r attach_s eu_s < <(interleave 3 attached with_eu_stack)
else
    bench_missing eu-stack 'install elfutils'
    attach_s=$(attached)
fi
stop
start profile-ranks
ask_s=$(interleave 5 asked)
stop
for way in "attaching:$attach_s" "asking the runtime:$ask_s"; do
    ms=$(per_rank "${way#*:}")
    bench_row "${way%:*}" "$ms ms" "gdb -p $gdb_ms ms" 'a twentieth' "$ms <= $gdb_ms / 20"
    [[ -z ${eu_s-} ]] || bench_row '' '' "eu-stack with lines $(per_rank "$eu_s") ms" half "$ms <= $(per_rank "$eu_s") / 2"
done

bench_title 'Hangs'
"$BUILD/tests/simulate_hang" large 100000
read_files() { seconds bash -c 'cat large/latest/*.prof >/dev/null'; }
diagnose() { seconds "$BUILD/tests/diagnose_hang" large; }
collect() { seconds collect-job large; }
read -r read_s diagnose_s collect_s < <(interleave 5 read_files diagnose collect)
bench_row 'diagnosing 100,000 simulated ranks' "$diagnose_s s" "cat of their files $read_s s" 'twice' "$diagnose_s <= 2 * $read_s"
bench_row 'collect-job on them, with profile and report' "$collect_s s" "$(peak_megabytes collect-job large) MB"
for shape in chain cycle communicators wildcards wavefront; do
    rm -r large
    "$BUILD/tests/simulate_hang" large 100000 $shape
    read -r read_s diagnose_s < <(interleave 3 read_files diagnose)
    bench_row "diagnosing another shape: $shape" "$diagnose_s s" "cat of their files $read_s s" 'twice' "$diagnose_s <= 2 * $read_s"
done
"$BUILD/tests/simulate_hang" live 10000 straggler running
bench_row 'pause-ranks on 10,000 that have answered' "$(seconds pause-ranks live) s" "watch-ranks $(seconds watch-ranks live) s"
ended_s=$(seconds bash -c '! profile-ranks -n 4 --hang-timeout 2 ./hangs cycle')
bench_row 'a deadlock with --hang-timeout 2, whole job' "$ended_s s" '' '7 s' "$ended_s <= 7"
