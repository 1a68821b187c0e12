#!/usr/bin/env bash
# parse-backtrace beside llvm-symbolizer, and the time that collect-job adds to a run.
# PARSE_BT names AMReX's Tools/Backtrace/parse_bt.py.
source "$(dirname "$0")/common.sh"

RANKS=4096 PATHS=16 ROUNDS=7
SYMBOLIZER=${LLVM_SYMBOLIZER:-llvm-symbolizer}

# Real crashes on a few paths, copied to every rank: in our format, as AMReX's, and as bare addresses.
make_backtraces() {
    local path
    c++ -O2 -g "$ROOT/tests/analysis/verdict/programs/deep.cpp" -o deep || exit
    for ((path = 0; path < PATHS; path++)); do
        (profile-ranks --no-collect --run "$path" ./deep "$path" || true) 2>/dev/null
    done
    mkdir ours amrex
    awk -v ranks=$RANKS '
        FNR == 1 { paths++ }
        { text[paths, ++lines[paths]] = $0 }
        END {
            for (rank = 0; rank < ranks; rank++) {
                path = rank % paths + 1; ours = "ours/Backtrace." rank; amrex = "amrex/Backtrace." rank
                for (i = 1; i <= lines[path]; i++) {
                    line = text[path, i]
                    print (line ~ /^rank: / ? "rank: " rank : line) >ours
                    if (split(line, part, /[# +]/) != 4 || line !~ /^#/)
                        continue
                    print part[3], part[4] >"addresses"
                    printf "%2d: %s(+%s) [0x5598cd8e9971]\n\n", part[2], part[3], part[4] >amrex
                }
                close(ours); close(amrex)
            }
        }' out/*/Backtrace.0
    grep -F /deep addresses >own_addresses
}

ours() { seconds parse-backtrace ours; }
ours_by_name() { seconds parse-backtrace --format json ours/Backtrace.*; }
amrex() { seconds parse-backtrace ./deep amrex; }
floor() { seconds cat ours/*; }
peer() { seconds "$SYMBOLIZER" <addresses; }
peer_without_libc() { seconds "$SYMBOLIZER" <own_addresses; }

bench_resolving() {
    local ours by_name amrex floor peer bare
    make_backtraces
    bench_title "Resolving $RANKS backtraces of $(grep -c '^#' ours/Backtrace.0) frames"
    if ! command -v "$SYMBOLIZER" >/dev/null; then
        bench_missing llvm-symbolizer 'set LLVM_SYMBOLIZER'
        read -r ours floor < <(interleave $ROUNDS ours floor)
        bench_row 'parse-backtrace DIR' "$ours s" "cat $floor s"
        return
    fi
    read -r ours by_name amrex floor peer bare < <(
        interleave $ROUNDS ours ours_by_name amrex floor peer peer_without_libc)
    bench_row 'parse-backtrace DIR' "$ours s" "llvm-symbolizer $peer s; cat $floor s" half "$ours <= $peer / 2"
    bench_row 'each file named, as JSON' "$by_name s" "llvm-symbolizer $peer s" half "$by_name <= $peer / 2"
    bench_row "in AMReX's format" "$amrex s" "llvm-symbolizer $peer s" half "$amrex <= $peer / 2"
    bench_row 'the peer spared the C library' "$ours s" "llvm-symbolizer $bare s" half "$ours <= $bare / 2"
    bench_row 'memory' "$(peak_megabytes parse-backtrace ours) MB" \
        "llvm-symbolizer $(peak_megabytes "$SYMBOLIZER" <addresses) MB"
}

one_file() { seconds parse-backtrace ./deep amrex/Backtrace.0; }
parse_bt() { seconds python3 "$PARSE_BT" ./deep amrex/Backtrace.0; }

bench_one_file() {
    local ours peer
    if [[ ! -f ${PARSE_BT-} ]]; then
        bench_missing parse_bt.py 'set PARSE_BT'
        return
    fi
    read -r ours peer < <(interleave 3 one_file parse_bt)
    bench_row 'one file' "$ours s" "parse_bt.py $peer s"
}

collect() {
    rm -f "$RUN/symbols.txt"
    seconds collect-job "$RUN"
}
start_only() { seconds collect-job --version; }

bench_collecting() {
    local time floor fault
    bench_title 'collect-job on 2 ranks, with nothing stored yet'
    for fault in none null_write; do
        profile-ranks --no-collect --run $fault -n 2 "$BUILD/tests/analysis/zoo/O2/c" $fault 1 >/dev/null 2>&1
        RUN=out/$fault
        read -r time floor < <(interleave $ROUNDS collect start_only)
        bench_row "$(jq -r .outcome "$RUN/summary.json")" "$time s" "--version $floor s"
    done
}

bench_resolving
bench_one_file
bench_collecting
