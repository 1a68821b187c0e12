#!/usr/bin/env bash
# The GPU's speed figures, each beside its baseline and target. A target that is missed is no failure.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cells=${GPU_CELLS:-512}
problem=(solver device=gpu "n_cell=$cells" "nsteps=${GPU_STEPS:-4000}" init=random)

# The rate of stepping in Gcell/s, at its best of three runs of the command.
rate() {
    for _ in 1 2 3; do
        "$@" 2>/dev/null | sed -n 's/^Finished.* steps in .*, \(.*\) Gcell\/s$/\1/p'
    done | sort -g | tail -n 1
}

# row LABEL VALUE UNIT [TARGET CONDITION]: VALUE, and CONDITION on it as x, are jq's arithmetic.
row() {
    local value
    value=$(jq -en "($2) + 0" 2>/dev/null) || { echo "$1: could not be measured" && exit 1; }
    printf '%-58s %8.2f %-8s' "$1" "$value" "$3"
    (($# < 4)) || printf 'target %s: %s' "$4" "$(jq -rn "def x: $2; if $5 then \"met\" else \"MISSED\" end")"
    echo
}

# figure RUN FILTER, from its merged profile.
figure() {
    merge-profiles --format json "out/$1" | jq "$2"
}

solver device=gpu nsteps=0 tiny_profiler.enabled=0 | grep ' has GPU '
read -r tutorial copied rated < <("$BUILD/tests/bench/gpu_baseline" "$cells")
ours=$(rate "${problem[@]}")
row "solver at $cells^3" "$ours" Gcell/s
row '  between walls' "$(rate "${problem[@]}" bc_lo=fixed bc_hi=fixed)" Gcell/s
row '  checking for values that are not finite' "$(rate "${problem[@]}" amrex.fpe_trap_invalid=1)" Gcell/s
row "the tutorial's method" "$tutorial" Gcell/s
row 'limit of one pass a step, at the speed of a copy' "$copied" Gcell/s
row "  at the memory's rated speed" "$rated" Gcell/s
row "solver over the tutorial's method" "$ours / $tutorial" times 2 'x >= 2'
row 'solver over the limit, at the speed of a copy' "$ours / $copied" times 1.5 'x >= 1.5'
row "  at the memory's rated speed" "$ours / $rated" times 1.5 'x >= 1.5'

for round in 1 2 3; do
    profile-ranks -n 1 --no-collect --run "plain$round" "${problem[@]}" amrex.v=0
    profile-ranks -n 1 --no-collect --run "gpu$round" --gpu "${problem[@]}" amrex.v=0
done >/dev/null
profile-ranks -n 1 --no-collect --run waiting "${problem[@]}" amrex.v=0 \
    tiny_profiler.device_synchronize_around_region=1 >/dev/null
stepping() {
    for round in 1 2 3; do
        figure "$1$round" '.zones[] | select(.name == "advance") | .inclusive_s.max'
    done | sort -g | head -n 1
}
kernels='[] | select(.name == "sweep") | .inclusive_s.max'
row 'cost of --gpu, while stepping' "100 * ($(stepping gpu) / $(stepping plain) - 1)" % 'under 2' 'x < 2'
row "a zone's GPU time, against synchronising" \
    "100 * ($(figure gpu1 ".gpu_zones$kernels") / $(figure waiting ".zones$kernels") - 1)" % \
    'within 5' 'x > -5 and x < 5'
