#!/usr/bin/env bash
# The text and summary.json of stored runs, byte for byte. After a change of wording that is meant,
# run this with UPDATE=1, and read the difference in tests/data/verdicts.
source "$(dirname "$0")/../../support/common.sh"

STORED=$ROOT/tests/data/verdicts

# The profile, and findings on speed, have tests of their own.
collect() {
    cp -r "$STORED/$1" .
    collect-job "$1" | sed '/^Run .*: /,$d' >"$1.txt"
    jq -S 'del(.efficiency) | .findings |= map(select(.stake_s == null))' "$1/summary.json" >"$1.json"
}

test_each_stored_run_gets_the_verdict_that_it_had() {
    local folder name count=0
    for folder in "$STORED"/*/; do
        name=$(basename "$folder")
        collect "$name"
        if [[ -n ${UPDATE-} ]]; then
            cp "$name.txt" "$folder/expected.txt"
            jq -c . "$name.json" >"$folder/expected.json"
        fi
        assertEquals "$name" '' "$(diff "$folder/expected.txt" "$name.txt" 2>&1)"
        assertEquals "$name" '' "$(jq -S . "$folder/expected.json" | diff - "$name.json" 2>&1)"
        count=$((count + 1))
    done
    assertTrue "only $count runs" "((count > 20))"
}

run_tests "$@"
