#!/usr/bin/env bash
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_yt_reads_what_we_write() {
    RUN_LIMIT=600 run "$PYTHON" -m with_yt
    assert_status 0
}

run_tests "$@"
