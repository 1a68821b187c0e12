#!/usr/bin/env bash
# run.sh FUZZER [PARSER]...: fuzz each parser for FUZZ_SECONDS, starting from the samples. What
# breaks one is saved in tests/data/fuzz, where test_findings.sh replays it.
# FUZZ_RUNS names a folder of further profiles to start from.
set -euo pipefail
shopt -s nullglob
fuzzer=$(realpath "$1")
shift
(($#)) || set -- profile backtrace log control cuda yaml inputs slurm result catalogue usage step launch
cd "$(dirname "$0")/../.."
export ASAN_OPTIONS=quarantine_size_mb=8

status=0
for parser; do
    FUZZ_FOLDER=$(mktemp -d -p /dev/shm)
    export FUZZ_FOLDER
    case $parser in
    profile) mapfile -t seeds < <(find tests/data ${FUZZ_RUNS:+"$FUZZ_RUNS"} -name '*.prof' -type f -size -100k) ;;
    backtrace) seeds=(tests/data/backtraces/{*.txt,*/Backtrace.*}) ;;
    cuda) seeds=(tests/analysis/logs/cuda_seeds/*) ;;
    log) seeds=(tests/data/logs/*.log tests/data/backtraces/*.txt) ;;
    control) seeds=(share/gdb/*.*) ;;
    slurm) seeds=(jobs/*.slurm) ;;
    result) seeds=(tests/data/result_queries/*) ;;
    catalogue) seeds=(share/examples/ocean-messages.yaml share/messages.yaml) ;;
    usage) seeds=(tests/data/usage-1/usage.txt) ;;
    step) seeds=(tests/data/study-1/out/*/*/*/step.txt) ;;
    launch) seeds=(tests/fuzz/seeds/*.words) ;;
    *) seeds=(configs/*."$parser") ;;
    esac
    corpus=$(dirname "$fuzzer")/corpus/$parser
    mkdir -p "$corpus" tests/data/fuzz
    cp --backup=numbered "${seeds[@]}" "$corpus"
    if FUZZ_PARSER=$parser "$fuzzer" -max_total_time="${FUZZ_SECONDS:-60}" -timeout=10 -close_fd_mask=2 \
        -malloc_limit_mb=256 -artifact_prefix="tests/data/fuzz/$parser-" "$corpus" 2>"$corpus.log"; then
        echo "$parser: $(tail -n 1 "$corpus.log")"
    else
        grep -v '^#[0-9]*	' "$corpus.log" | tail -n 40
        status=1
    fi
    rm -r "$FUZZ_FOLDER"
done
exit "$status"
