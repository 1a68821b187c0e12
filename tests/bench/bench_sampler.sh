#!/usr/bin/env bash
# The sampler's cost, accuracy, reach and size, and the time to take stacks.
# GPERFTOOLS names libprofiler.so. SAMPLER_SECONDS is the length of the run whose size is compared;
# the target speaks of 60, and a shorter run is harder on us. Arguments choose among the parts.
# shellcheck source=../sampler/common.sh
source "$(dirname "$0")/../sampler/common.sh"
# shellcheck source=common.sh
source "$ROOT/tests/bench/common.sh"
SUITE=$SCRATCH
GPERFTOOLS=${GPERFTOOLS:-$(cc -print-file-name=libprofiler.so)}
MELT=/usr/share/lammps/examples/melt/in.melt
CAVITY=/usr/share/doc/openfoam-examples/examples/incompressible/pisoFoam/RAS/cavity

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
    for rounds_ms in '1 3000' '500 10'; do
        rm -rf out
        # shellcheck disable=SC2086 # two arguments
        truth=$(RANKWISE_SAMPLE_HZ=250 "${RECORDED[@]}" "$RUNTIME" ./split $rounds_ms)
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

openfoam() {
    if [[ ! -d $CAVITY ]]; then
        bench_missing OpenFOAM 'packages openfoam and openfoam-examples'
        return
    fi
    export WM_PROJECT_DIR=/usr/share/openfoam
    cp -r "$CAVITY"/* .
    echo 'FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
        numberOfSubdomains 2; method simple; simpleCoeffs { n (2 1 1); delta 0.001; }' \
        >system/decomposeParDict
    sed -i 's/^endTime .*/endTime 5;/' system/controlDict
    { blockMesh && decomposePar; } >output 2>&1
    reach pisoFoam pisoFoam -parallel
}

lammps() {
    if [[ ! -e $MELT ]]; then
        bench_missing LAMMPS 'packages lammps and lammps-examples'
        return
    fi
    sed 's/^run.*/run 2500/' "$MELT" >melt
    reach LAMMPS lmp -in melt -log none

    local seconds=${SAMPLER_SECONDS:-12} ours peer
    sed "s/^run.*/timer timeout $seconds\nrun 100000000/" "$MELT" >melt
    rm -rf out
    LD_PRELOAD=$MPI_RUNTIME lmp -in melt -log none >output 2>&1 &
    perf record -q -F 250 --call-graph dwarf -o perf.data lmp -in melt -log none >/dev/null 2>&1
    wait
    ours=$(calc "$(cat out/latest/*.prof | wc -c) / 1000")
    if [[ -s perf.data ]]; then
        peer=$(calc "$(wc -c <perf.data) / 1000")
        bench_row "whole profile of LAMMPS, $seconds s" "$ours kB" "perf at the same rate $peer kB" \
            'under 1/100' "$ours < $peer / 100"
    else
        bench_row "whole profile of LAMMPS, $seconds s" "$ours kB" ''
        bench_missing perf 'on PATH, with perf events allowed'
    fi
}

stacks() {
    local ours peer
    build waiting waiting.c -O2
    ours=$("$BUILD/tests/sampler/ask_stacks" 101 \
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
