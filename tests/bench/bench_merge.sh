#!/usr/bin/env bash
# Merging many ranks, beside cat and Caliper's cali-query. CALIPER is its installation prefix.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

PROGRAMS=$ROOT/tests/analysis/profile/programs
REPLICATE=$BUILD/tests/analysis/profile/replicate_ranks
UNLIKE=$BUILD/tests/analysis/profile/unlike_ranks
CALI_QUERY='select min(sum#time.duration.ns), avg(sum#time.duration.ns), max(sum#time.duration.ns),
            sum(count) group by path format tree'

record_originals() {
    # shellcheck disable=SC2046 # a list of flags
    "${MPICC:-mpicc}" -g -O2 "$PROGRAMS/known.c" -o known $(pkg-config --cflags --libs rankwise)
    cc -g -O2 "$PROGRAMS/branches.c" -o branches
    RANKWISE_SAMPLE_HZ=0 profile-ranks --out small -n 2 ./known >/dev/null 2>&1
    "${MPICC:-mpicc}" -g -O2 "$PROGRAMS/losses.c" -o losses
    profile-ranks --out windows -n 2 ./losses halo 20000 10 >/dev/null 2>&1
    profile-ranks --out large -n 1 ./branches >/dev/null 2>&1
}

# A program that opens and closes Caliper regions as its input says: "DEPTH NAME" on each line.
build_caliper_program() {
    cc -O2 -x c - -o regions -I"$CALIPER/include" -L"$CALIPER/lib" -L"$CALIPER/lib64" \
        -Wl,-rpath,"$CALIPER/lib:$CALIPER/lib64" -lcaliper <<'END'
#include <caliper/cali.h>
#include <stdio.h>
int main(void)
{
    static char names[1000][256];
    for (int open = 0, depth = 0; depth >= 0;) {
        if (scanf("%d ", &depth) != 1)
            depth = -1;
        while (open > 0 && open > depth)
            cali_end_region(names[--open]);
        if (depth >= 0 && scanf("%255[^\n]", names[open]) == 1)
            cali_begin_region(names[open++]);
    }
}
END
}

# caliper_files ORIGINAL RANKS: cali/*.cali, each with the zones, calls and call tree of ORIGINAL.
caliper_files() {
    merge-profiles --format json "$1" |
        jq -r '(.zones[], .mpi[] | "0 \(.name)"), (.tree[] | "\(.depth) \(.name)")' |
        CALI_SERVICES_ENABLE=aggregate,event,timer,recorder CALI_RECORDER_FILENAME=one.cali \
            CALI_LOG_VERBOSITY=0 ./regions
    mkdir cali
    seq -f 'cali/%g.cali' "$2" | xargs -n 512 sh -c 'tee "$@" <one.cali >/dev/null' tee
}

time_folder() { seconds merge-profiles run; }
time_glob() { seconds merge-profiles "${LINKS[@]}"; }
time_json() { seconds sh -c 'exec merge-profiles --format json run >/dev/null'; }
time_cat() { seconds sh -c 'exec cat run/replica/*.prof >/dev/null'; }
time_caliper() { seconds "$CALIPER/bin/cali-query" -q "$CALI_QUERY" "${CALI_FILES[@]}"; }

# row WHAT SECONDS, against the caller's ranks, floor and peer (a rank; 0 if there is none).
row() {
    local beside
    beside="cat $(calc "1e6 * $floor / $ranks") us"
    [[ $peer == 0 ]] || beside+=", cali-query $(calc "1e6 * $peer") us"
    if [[ $peer == 0 && $3 != by-cat ]]; then
        bench_row "$1" "$(calc "1e6 * $2 / $ranks") us a rank" "$beside"
    else
        bench_row "$1" "$(calc "1e6 * $2 / $ranks") us a rank" "$beside" \
            'half of cali-query, or 1.5x cat' "$2 / $ranks <= $peer / 2 || $2 <= 1.5 * $floor"
    fi
}

# compare ORIGINAL RANKS RANKS_PER_FILE CALIPER_RANKS
compare() {
    local ranks=$2 folder glob json floor peer=0 judged=by-peer
    (($3 > 1)) || judged=by-cat
    rm -rf run cali
    "$REPLICATE" "$1" "$2" "$3" run
    LINKS=(run/*.prof)
    merge-profiles run >/dev/null # reads the debug information, once
    bench_title "Merging $2 ranks of $(($(cat run/replica/*.prof | wc -c) / $2)) bytes, $3 in a file"
    read -r folder glob json floor < <(interleave 5 time_folder time_glob time_json time_cat)
    if [[ -x regions ]]; then
        caliper_files "$1" "$4"
        CALI_FILES=(cali/*.cali)
        peer=$(calc "$(interleave 3 time_caliper) / $4")
    fi
    row 'merge-profiles out' "$folder" "$judged"
    row 'merge-profiles out/*.prof' "$glob" "$judged"
    row 'merge-profiles --format json out' "$json" "$judged"
}

# within_memory WHAT ARGUMENT...
within_memory() {
    local megabytes start
    start=$(date +%s.%N)
    megabytes=$(peak_megabytes merge-profiles -o /dev/null "${@:2}")
    bench_row "$1" "$megabytes MB" "in $(calc "$(date +%s.%N) - $start") s" 'under 256 MB' "$megabytes < 256"
}

large_runs() {
    local ranks
    rm -rf run cali
    "$REPLICATE" small 100000 64 run
    bench_title 'Merging 100,000 ranks, with six peers and a file each, 64 in a file'
    within_memory 'as text' run
    within_memory 'as json' --format json run

    bench_title 'Merging ranks whose windows of single calls are all full'
    for ranks in 1024 8192; do
        rm -rf run
        "$REPLICATE" windows $ranks 64 run
        within_memory "$ranks ranks" run
    done

    bench_title 'Merging ranks whose zones, regions, files, peers and call trees all differ'
    rm -rf run
    "$UNLIKE" 100000 64 26 run unlike
    within_memory '100,000 ranks' run
    rm -rf run
    "$UNLIKE" 4096 64 4096 run unlike
    within_memory '4,096 ranks that each send to all' run
}

record_originals
if [[ -x ${CALIPER-}/bin/cali-query ]]; then build_caliper_program; fi
compare small 4096 1 4096
compare small 4096 64 4096
compare large 4096 64 128
[[ -x regions ]] || bench_missing cali-query 'CALIPER=its installation prefix'
large_runs
