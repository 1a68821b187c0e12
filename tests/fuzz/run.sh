#!/usr/bin/env bash
# run.sh FUZZER [PARSER]...: fuzz each parser for FUZZ_SECONDS, starting from the samples. What
# breaks one is saved in tests/data/fuzz, where test_findings.sh replays it.
set -euo pipefail
shopt -s nullglob
fuzzer=$(realpath "$1")
shift
(($#)) || set -- profile backtrace log control cuda yaml inputs slurm result
cd "$(dirname "$0")/../.."
export ASAN_OPTIONS=quarantine_size_mb=8

status=0
for parser; do
    case $parser in
    profile) seeds=(tests/data/profile_v*/*.prof tests/data/backtraces/run_v1/*.prof tests/data/traced_hang_v1/*.prof) ;;
    backtrace) seeds=(tests/data/backtraces/{*.txt,*/Backtrace.*}) ;;
    cuda) seeds=(tests/analysis/logs/cuda_seeds/*) ;;
    log) seeds=(tests/data/logs/*.log tests/data/backtraces/*.txt) ;;
    control) seeds=(share/gdb/*.*) ;;
    slurm) seeds=(jobs/*.slurm) ;;
    result) seeds=(tests/data/result_queries/*) ;;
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
done
exit "$status"
