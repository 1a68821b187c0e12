#!/usr/bin/env bash
# run.sh FUZZER [VICTIM]...: fuzz each plotfile parser for FUZZ_SECONDS. What breaks one is saved in
# tests/data/plotfile-fuzz, where the unit tests replay it.
set -euo pipefail
fuzzer=$(realpath "$1")
shift
cd "$(dirname "$0")/../../.."
TMPDIR=$(mktemp -d -p /dev/shm)
export TMPDIR RANKWISE_THREADS=1 ASAN_OPTIONS=quarantine_size_mb=8
trap 'rm -rf "$TMPDIR"' EXIT

status=0
while read -r victim original; do
    [[ $# == 0 || " $* " == *" $victim "* ]] || continue
    corpus=$(dirname "$fuzzer")/corpus/$victim
    mkdir -p "$corpus" tests/data/plotfile-fuzz
    cp "tests/data/plotfiles/$original" "$corpus/original"
    if FUZZ_VICTIM=$victim "$fuzzer" -max_total_time="${FUZZ_SECONDS:-60}" -timeout=10 \
        -dict="$PWD/tests/plotfile/fuzz/words" -malloc_limit_mb=128 \
        -artifact_prefix="$PWD/tests/data/plotfile-fuzz/$victim-" "$corpus" 2>"$TMPDIR/log"; then
        echo "$victim: $(tail -n 1 "$TMPDIR/log")"
    else
        grep -v '^#[0-9]*	' "$TMPDIR/log" | tail -n 40
        status=1
    fi
done < <("$fuzzer")
exit "$status"
