# shellcheck shell=bash
# What every benchmark starts from: the tests' environment, a scratch folder, and one table layout.

# shellcheck source=../support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"
unset OMPI_MCA_mpi_yield_when_idle OMPI_MCA_hwloc_base_binding_policy PRTE_MCA_hwloc_default_binding_policy
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH" || exit

bench_title() {
    printf '\n%s\n' "$1"
}

# calc EXPRESSION: its value to four digits.
calc() {
    awk "BEGIN { printf \"%.4g\", ($1) }"
}

# bench_row WHAT OURS BESIDE [TARGET HOLDS]: HOLDS is an awk condition that says the target is met.
bench_row() {
    local verdict=
    (($# < 5)) || verdict=$(awk "BEGIN { print ($5) ? \"met\" : \"MISSED\" }")
    if [[ -e $SCRATCH/failed ]]; then
        rm "$SCRATCH/failed"
        verdict='NOT MEASURED, a command failed'
    fi
    printf '  %-44s %-16s %-44s %s\n' "$1" "$2" "$3" "${verdict:+${4:+$4: }$verdict}"
}

# bench_missing PEER HOW: say that a peer was not found, and how to name it.
bench_missing() {
    printf '  not found: %s (%s)\n' "$1" "$2"
}

# seconds COMMAND...: its wall time. Its output goes to $SCRATCH/output.
seconds() {
    local start end
    start=${EPOCHREALTIME:-$(date +%s.%N)}
    "$@" >"$SCRATCH/output" 2>&1 ||
        echo "failed: $*: $(tail -n 3 "$SCRATCH/output")" | tee "$SCRATCH/failed" >&2
    end=${EPOCHREALTIME:-$(date +%s.%N)}
    calc "$end - $start"
}

# median NUMBER...
median() {
    printf '%s\n' "$@" | sort -g | sed -n "$((($# + 1) / 2))p"
}

# interleave ROUNDS FUNCTION...: call each in turn, ROUNDS times over. Each prints one number;
# this prints their medians on one line.
interleave() {
    local rounds=$1 round name results=()
    local -A samples
    shift
    for ((round = 0; round < rounds; round++)); do
        for name; do samples[$name]+=" $("$name")"; done
    done
    for name; do
        # shellcheck disable=SC2086 # a list of numbers
        results+=("$(median ${samples[$name]})")
    done
    echo "${results[*]}"
}

# peak_megabytes COMMAND...: the most memory that it, or any one child, held.
peak_megabytes() {
    /usr/bin/time -f %M -o "$SCRATCH/peak" "$@" >"$SCRATCH/output" 2>&1
    calc "$(tail -n 1 "$SCRATCH/peak") / 1000 * 1.024"
}

# paired_runs: the caller defines `plain` and `supervised`, which print seconds. Each run of ours
# stands between two plain ones, which takes out the machine's drift. Prints the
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
