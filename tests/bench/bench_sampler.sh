#!/usr/bin/env bash
# The sampler's cost, accuracy, reach and size, and the time to take stacks.
# GPERFTOOLS names libprofiler.so. SAMPLER_SECONDS is the length of the run whose size is compared;
# the target speaks of 60, and a shorter run is harder on us. Arguments choose among the parts.
# shellcheck source=../runtime/sampler/common.sh
source "$(dirname "$0")/../runtime/sampler/common.sh"
# shellcheck source=common.sh
source "$ROOT/tests/bench/common.sh"
# shellcheck source=../runtime/mpi/solvers.sh
source "$ROOT/tests/runtime/mpi/solvers.sh"
SUITE=$SCRATCH
SAMPLER_SECONDS=${SAMPLER_SECONDS:-12}
GPERFTOOLS=${GPERFTOOLS:-$(cc -print-file-name=libprofiler.so)}

sample_floor() { ./stolen 3 floor | cut -d' ' -f1; }
sample_ours() {
    RANKWISE_SAMPLE_HZ=250 "${RECORDED[@]}" "$RUNTIME" ./stolen 3 | tee ours | cut -d' ' -f1
}
sample_gperftools() {
    CPUPROFILE=cpu CPUPROFILE_FREQUENCY=250 LD_PRELOAD=$GPERFTOOLS ./stolen 3 2>/dev/null | cut -d' ' -f1
}

cost() {
    local floor ours peer watcher what='a sample of 22 frames'
    build stolen stolen.c -O2 -lrt
    read -r floor ours peer < <(interleave "${ROUNDS:-3}" sample_{floor,ours,gperftools})
    if [[ -e $GPERFTOOLS ]]; then
        bench_row "$what" "$ours us" "gperftools $peer us; an empty handler $floor us" \
            'half of gperftools' "$ours <= $peer / 2"
    else
        bench_row "$what" "$ours us" "an empty handler $floor us"
        bench_missing gperftools 'GPERFTOOLS=/path/libprofiler.so'
    fi
    read -r _ watcher <ours
    bench_row 'overhead at 250 Hz' "$(calc "(250 * $ours + $watcher) / 1e4") %" \
        "of which the watcher thread $(calc "$watcher / 1e4") %" 'under 0.5%' \
        "250 * $ours + $watcher < 5000"
}

accuracy() {
    local rounds_ms truth error
    build split split.c -O2
    for rounds_ms in '1 3000' '500 10' '2000 10'; do
        rm -rf out
        # shellcheck disable=SC2086 # two arguments
        truth=$(profile-ranks --no-collect ./split $rounds_ms)
        error=$(calc "$(worst_error "$truth")")
        bench_row "worst share, 4 parts in ${rounds_ms/ / x } ms" "$error points" \
            "the program's own clock" 'within 3' "$error <= 3"
    done
}

# reach NAME COMMAND...
reach() {
    local name=$1 counts
    shift
    rm -rf out
    mpirun -n 2 -x LD_PRELOAD="$MPI_RUNTIME" "$@" >output 2>&1 || tail -n 3 output
    counts=$(dump | jq -rs 'map(.sampling) | "\(map(.rooted) | add) / \(map(.samples) | add)"')
    bench_row "stacks that reach the root, $name" "$(calc "100 * $counts") %" "$counts" \
        'at least 99%' "$counts >= 0.99"
}

# size NAME COMMAND...: beside perf at the same rate. Both run at once, on a core each.
size() {
    local what="whole profile of $1, $SAMPLER_SECONDS s" ours peer
    shift
    rm -rf out perf.data
    LD_PRELOAD=$MPI_RUNTIME timeout "$SAMPLER_SECONDS" "$@" >output 2>&1 &
    perf record -q -F 250 --call-graph dwarf -o perf.data timeout "$SAMPLER_SECONDS" "$@" >/dev/null 2>&1
    wait
    ours=$(calc "$(cat out/latest/*.prof | wc -c) / 1000")
    if [[ -s perf.data ]]; then
        peer=$(calc "$(wc -c <perf.data) / 1000")
        bench_row "$what" "$ours kB" "perf at the same rate $peer kB" 'under 1/100' "$ours < $peer / 100"
    else
        bench_row "$what" "$ours kB" ''
        bench_missing perf 'on PATH, with perf events allowed'
    fi
}

openfoam() {
    prepare_pisofoam 20 1000 2>/dev/null || { bench_missing OpenFOAM 'see tests/runtime/mpi/solvers.sh'; return; }
    reach pisoFoam "${SOLVER[@]}"
    rm -r processor*
    prepare_pisofoam 100 1000000
    size pisoFoam pisoFoam
}

lammps() {
    prepare_lammps 2500 2>/dev/null || { bench_missing LAMMPS 'see tests/runtime/mpi/solvers.sh'; return; }
    reach LAMMPS "${SOLVER[@]}"
    prepare_lammps 100000000
    size LAMMPS "${SOLVER[@]}"
}

stacks() {
    local ours peer
    build waiting waiting.c -O2
    ours=$("$BUILD/tests/runtime/sampler/ask_stacks" 101 \
        "RANKWISE_RANK_PID=\$\$ LD_PRELOAD='$RUNTIME' exec ./waiting hang")
    ./waiting hang >ready &
    wait_until 10 test -s ready
    peer=$(seconds eu-stack -p $!)
    kill $!
    bench_row 'the stacks of 4 threads, on request' "$(calc "$ours * 1e3") ms" \
        "eu-stack $(calc "$peer * 1e3") ms" 'about 1 ms' "$ours < 0.0015"
}

bench_title 'Sampling and stacks'
(($#)) || set -- cost accuracy openfoam lammps stacks
for part; do "$part"; done
