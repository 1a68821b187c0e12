#!/usr/bin/env bash
# Needs `make TRACY=FOLDER`, and tracy-capture, tracy-csvexport and tracy-import-chrome of the same
# Tracy release on PATH: `make test-tracy TRACY=FOLDER`.
# shellcheck source=../../support/common.sh
source "$(dirname "$0")/../../support/common.sh"

PORT=$((20000 + $$ % 10000))

suite_setup() {
    read -ra FLAGS < <(pkg-config --cflags --libs rankwise)
    mpicc -g -O2 "$ROOT/tests/runtime/trace/programs/exchange.c" -o exchange "${FLAGS[@]}"
}

# count_of FILE ZONE
count_of() {
    tracy-csvexport -s '|' "$1" | awk -F'|' -v zone="$2" '$1 == zone { total += $6 } END { print total }'
}

listening() {
    ss -Hltn "sport = :$1" | awk '{ print $4 }' | grep .
}

is_connected() {
    ss -Htn state established "sport = :$PORT" | grep -q .
}

test_a_chosen_rank_streams_to_the_capture_tool_over_loopback() {
    profile-ranks -n 3 --tracy 1-2 --tracy-port "$PORT" "$SUITE/exchange" 200 go >log 2>&1 &
    local job=$!
    assert_matches "$(wait_until 30 listening "$PORT")" "^(127.0.0.1|\[::1\]):$PORT\$"
    assert_matches "$(wait_until 30 listening $((PORT + 1)))" "^(127.0.0.1|\[::1\]):"
    assertEquals 'no third port' '' "$(listening $((PORT + 2)))"
    timeout 60 tracy-capture -a localhost -p "$PORT" -o rank1.tracy >capture.log &
    wait_until 30 is_connected && sleep 1
    touch go
    wait "$job"
    assertEquals "$(<log)" 0 $?
    wait
    assertEquals 200 "$(count_of rank1.tracy 'step "quoted"')"
    assertEquals 200 "$(count_of rank1.tracy MPI_Send)"
}

test_a_job_with_no_viewer_ends_by_itself() {
    RUN_LIMIT=20 run profile-ranks -n 2 --tracy all --tracy-port "$PORT" "$SUITE/exchange" 200
    assert_status 0
}

test_the_importer_reads_the_chrome_trace() {
    run profile-ranks -n 2 --trace "$SUITE/exchange" 50
    merge-profiles --format chrome out >trace.json
    run tracy-import-chrome trace.json imported.tracy
    assert_status 0
    assertEquals 100 "$(count_of imported.tracy MPI_Send)"
}

run_tests "$@"
