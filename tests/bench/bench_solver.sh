#!/usr/bin/env bash
# The solver beside AMReX's HeatEquation tutorial, a blocked sweep, and the rate in cache.
# AMREX_HEAT names the tutorial's program, built for 3D with MPI. Its runs take two minutes or more.
# YASK names its kernel for the stencil 3axis, built with radius=1 real_bytes=8 mpi=0.
# Arguments choose among the parts.
# shellcheck source=common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

STEPS=300
BLOCKED=$BUILD/tests/bench/blocked_sweep

# thrice COMMAND...: its median time, with that run's output left in `output`. Memory that has lain
# unused can be slow to get, so one run says little.
thrice() {
    local times=() middle
    for _ in 1 2 3; do
        times+=("$(seconds "$@")")
        mv output "output-${times[-1]}"
    done
    middle=$(median "${times[@]}")
    mv "output-$middle" output
    echo "$middle"
}

# ours RANKS KEY=VALUE...: seconds for the whole process.
ours() {
    thrice mpiexec -n "$1" solver "${@:2}"
}

# tutorial RANKS CELLS STEPS: the same, with the largest boxes, which suit it best.
tutorial() {
    seconds mpiexec -n "$1" "$AMREX_HEAT" "n_cell=$2" "max_grid_size=$(($2 / $1))" "nsteps=$3" dt=1e-7
}

# rate CELLS STEPS SECONDS
rate() {
    calc "$1 * $2 / $3 / 1e9"
}

# What the last run said of its steps alone.
stepping_rate() {
    awk '/^Finished/ { print $(NF - 1) }' output
}

# beside WHAT RATE OTHER OTHER'S-RATE TIMES
beside() {
    local ratio
    if [[ -z $4 ]]; then
        bench_row "$1" "$2 Gcell/s" ""
        return
    fi
    ratio=$(calc "$2 / $4")
    bench_row "$1" "$2 Gcell/s" "$3 $4: ${ratio}x" "$5x" "$ratio >= $5"
}

# efficiency WHAT SECONDS-ON-ONE SECONDS-ON-TWO
efficiency() {
    local percent
    percent=$(calc "100 * $2 / 2 / $3")
    bench_row "$1" "$percent%" "$2 s on one, $3 s on two" "85%" "$percent >= 85"
}

declare -A our_rate their_rate
cubes() {
    local cells ranks seconds
    for cells in 256 512; do
        for ranks in 1 2; do
            seconds=$(ours $ranks n_cell=$cells nsteps=$STEPS)
            our_rate[$cells,$ranks]=$(rate "$cells^3" $STEPS "$seconds")
            [[ -z ${AMREX_HEAT-} ]] || their_rate[$cells,$ranks]=$(
                rate "$cells^3" $STEPS "$(tutorial $ranks $cells $STEPS)"
            )
            beside "$cells^3, $STEPS steps, mpiexec -n $ranks" "${our_rate[$cells,$ranks]}" tutorial \
                "${their_rate[$cells,$ranks]-}" 6
        done
    done
}

baselines() {
    local rows best
    best=$(for rows in 16 32 64; do "$BLOCKED" 512 512 $rows 6; done | sort -g | tail -n 1)
    beside "512^3, one rank" "${our_rate[512,1]}" "blocked sweep" "$best" 2
    bench_row "floor: that sweep on a grid in cache" "$("$BLOCKED" 512 8 8 20000) Gcell/s" ""
}

# yask_rate STEPS WIDTH: with tiles of that many steps, over WIDTH x WIDTH whole rows.
yask_rate() {
    "$YASK" -g 256 -no-pre_auto_tune -bt "$1" -bx "$2" -by "$2" -bz 256 -trial_steps 288 -num_trials 1 \
        -max_threads 1 | awk '/best-throughput .num-points/ { print $NF + 0 }'
}

# The best tiling depends on the processor's caches.
best_yask_tiling() {
    local steps width
    for steps in 12 24 48 96; do
        for width in 32 48 64 128; do echo "$(yask_rate $steps $width) $steps $width"; done
    done | sort -g | tail -n 1 | cut -d' ' -f2-
}

tuned_yask_rate() {
    yask_rate "${tiling[@]}"
}

our_periodic_rate() {
    solver n_cell=256 nsteps=288 >output && stepping_rate
}

our_walled_rate() {
    solver n_cell=256 nsteps=288 bc_lo='fixed fixed fixed' bc_hi='fixed fixed fixed' >output && stepping_rate
}

# YASK times its steps alone, between fixed walls.
beside_yask() {
    local walled periodic theirs tiling
    [[ -x ${YASK-} ]] || { bench_missing YASK "YASK=PROGRAM" && return; }
    read -ra tiling < <(best_yask_tiling)
    read -r walled periodic theirs < <(interleave 5 our_walled_rate our_periodic_rate tuned_yask_rate)
    beside "256^3 between walls, the stepping alone" "$walled" YASK "$theirs" 2
    beside "256^3 periodic, the stepping alone" "$periodic" "YASK between walls" "$theirs" 2
}

awkward_grids() {
    local small='' seconds
    [[ -z ${AMREX_HEAT-} ]] ||
        small=$(rate 32^3 20000 "($(tutorial 1 32 20000) - $(tutorial 1 32 0))")
    ours 1 n_cell=32 nsteps=20000 >/dev/null
    beside "32^3, the stepping alone" "$(stepping_rate)" tutorial "$small" 3
    seconds=$(ours 1 n_cell='250 130 77' nsteps=1000)
    beside "250 x 130 x 77, 1000 steps" "$(rate '250 * 130 * 77' 1000 "$seconds")" \
        "tutorial at 256^3" "${their_rate[256,1]-}" 3
    seconds=$(ours 1 dim=2 n_cell=8192 nsteps=$STEPS)
    beside "8192^2, $STEPS steps" "$(rate 8192^2 $STEPS "$seconds")" \
        "tutorial at 256^3" "${their_rate[256,1]-}" 3
}

thin_grids() {
    local cells
    for cells in '1024 1024 4' '1024 1024 16' '4 1024 1024' '65536 8 8' '16 262144'; do
        ours 1 "n_cell=$cells" nsteps=$STEPS >/dev/null
        beside "${cells// / x }, the stepping alone" "$(stepping_rate)" "tutorial at 256^3" \
            "${their_rate[256,1]-}" 3
    done
}

on_one() { seconds mpiexec -n 1 solver "${problem[@]}"; }
on_two_ranks() { seconds mpiexec -n 2 solver "${problem[@]}"; }
on_two_threads() { OMP_NUM_THREADS=2 seconds mpiexec -n 1 --bind-to none solver "${problem[@]}"; }

# scale WHAT KEY=VALUE...
scale() {
    local problem=("${@:2}") one ranks threads
    read -r one ranks threads < <(interleave 3 on_one on_two_ranks on_two_threads)
    efficiency "$1, two ranks" "$one" "$ranks"
    efficiency "$1, two threads" "$one" "$threads"
}

scaling() {
    scale "256^3, 1500 steps" n_cell=256 nsteps=1500
    scale "512^3, $STEPS steps" n_cell=512 nsteps=$STEPS
    scale "8192^2, $STEPS steps" dim=2 n_cell=8192 nsteps=$STEPS
}

rates() {
    [[ -n ${AMREX_HEAT-} ]] || bench_missing "AMReX's HeatEquation tutorial" "AMREX_HEAT=PROGRAM"
    cubes
    baselines
    beside_yask
    awkward_grids
    thin_grids
}

memory() {
    local copies
    copies=$(calc "$(peak_megabytes solver n_cell=512 nsteps=24 plot_int=24) * 1e6 / 512^3 / 8")
    bench_row "peak memory at 512^3, with plotfiles" "$copies x 8 B" "a cell" "2.5" "$copies <= 2.5"
}

bench_title "Heat solver, whole process"
(($#)) || set -- rates scaling memory
for part; do "$part"; done
