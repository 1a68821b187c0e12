#!/usr/bin/env bash
# Stored runs give the text, JSON, CSV and report tables in tests/data/golden. New tables and new
# keys may be added; what is there stays.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"

GOLDEN=$ROOT/tests/data/golden
SECTIONS=summary,findings,zones,mpi,sites,sizes,traffic,regions,files,ranks,functions,lines,tree
CSV_TABLES='table|run|zones|mpi|sites|regions|region_mpi|region_zones|io|functions|lines'
RUNS=(profile_v1 traced_hang_v1 varied_v1 mpi2.txt)

suite_setup() {
    cp -r "$ROOT"/tests/data/{profile_v1,traced_hang_v1,varied_v1,tinyprofiler/mpi2.txt,sweep-1} .
}

# is_golden NAME: standard input is that file.
is_golden() {
    cat >"$SUITE/got"
    [[ -z ${UPDATE_GOLDEN-} ]] || cp "$SUITE/got" "$GOLDEN/$1"
    assertEquals "$1" '' "$(diff "$GOLDEN/$1" "$SUITE/got" 2>&1 | head -n 20)"
}

# holds_golden NAME: the JSON on standard input has all that that file has. Prints what differs.
holds_golden() {
    cat >"$SUITE/got"
    [[ -z ${UPDATE_GOLDEN-} ]] || cp "$SUITE/got" "$GOLDEN/$1"
    assertEquals "$1" '[]' "$(jq -c --slurpfile got "$SUITE/got" '. as $golden | [paths |
        . as $path | ($golden | getpath($path)) as $old | ($got[0] | getpath($path)) as $new |
        select($old | type | if . == "array" then ($old | length) != ($new | length)
            else . != "object" and $old != $new end)] | .[:5]' "$GOLDEN/$1" 2>&1)"
}

merged() {
    (cd "$SUITE" && merge-profiles "$@" 2>/dev/null)
}

test_text() {
    local run
    for run in "${RUNS[@]}"; do
        is_golden "${run%.txt}.txt" < <(merged --show $SECTIONS "$run")
    done
    is_golden varied_v1.all.txt < <(merged --show $SECTIONS --all varied_v1)
    is_golden varied_v1.top3.txt < <(merged --show $SECTIONS --top 3 varied_v1)
}

test_json() {
    local run
    for run in "${RUNS[@]}"; do
        holds_golden "${run%.txt}.json" < <(merged --format json "$run")
    done
}

test_csv() {
    local run
    for run in "${RUNS[@]}"; do
        is_golden "${run%.txt}.csv" < <(merged --format csv "$run" | grep -E "^($CSV_TABLES),")
    done
}

test_comparisons() {
    local mode runs
    cp -r "$ROOT/tests/data/profile_v1" .
    "$BUILD/tests/analysis/profile/replicate_ranks" profile_v1 8 4 "$SUITE/replicas"
    cp profile_v1/symbols.txt "$SUITE/replicas/replica"
    for mode in diff scaling; do
        runs=(profile_v1 varied_v1)
        [[ $mode == diff ]] || runs=(profile_v1 replicas)
        is_golden $mode.txt < <(merged --$mode "${runs[@]}")
        is_golden $mode.csv < <(merged --$mode --format csv "${runs[@]}")
        holds_golden $mode.json < <(merged --$mode --format json "${runs[@]}")
    done
}

# tables_in FOLDER SECTION...: those sections of its report, without their pictures.
tables_in() {
    local section
    for section in "${@:2}"; do
        sed -n "/^<section id=$section>/,/<\/section>/p" "$SUITE/$1/report.html"
    done | perl -0pe 's|<figure>.*?</figure>\n||gs'
}

test_report_tables() {
    local run
    for run in profile_v1 varied_v1; do
        run collect-job "$SUITE/$run"
        is_golden $run.html < <(tables_in $run ranks zones lines functions mpi traffic files)
    done
}

test_sweep() {
    is_golden sweep.txt < <(cd "$SUITE" && collect-job sweep-1 2>&1 | sed "s|$SUITE/||")
    is_golden sweep.csv <"$SUITE/sweep-1/cases.csv"
    holds_golden sweep.json <"$SUITE/sweep-1/summary.json"
    is_golden sweep.html < <(tables_in sweep-1 cases | grep -v 'class=lead')
}

run_tests "$@"
