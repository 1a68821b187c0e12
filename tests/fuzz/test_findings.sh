#!/usr/bin/env bash
# Inputs that once broke a parser under `make fuzz`, each given to the command that reads its kind.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"

test_each_is_read_or_plainly_refused() {
    local file
    for file in "$ROOT"/tests/data/fuzz/*; do
        case ${file##*/} in
        profile-*) cp "$file" node.prof && run collect-job . && run merge-profiles node.prof ;;
        backtrace-*) run parse-backtrace "$file" ;;
        *) fail "no command is named for $file" ;;
        esac
        assert_matches "$file: $STATUS" ': [01]$'
    done
}

run_tests "$@"
