#!/usr/bin/env bash
# parse-backtrace on a log of 1 GiB, beside grep for one word, which is as fast as a log can be read.
source "$(dirname "$0")/common.sh"

ROUNDS=5

# Labelled progress whose numbers vary, with a crash in the middle.
make_log() {
    local i
    awk 'BEGIN {
        for (step = 0; bytes < 2 ^ 24; step++) {
            line = sprintf("%4d: Time = %.5f  Solving for p, Initial residual = %.6e, Error: %.3e, No Iterations %d",
                           step % 512, step / 1000, rand(), rand() / 1e5, step % 40)
            print line
            bytes += length(line) + 1
        }
    }' >piece
    for ((i = 0; i < 64; i++)); do
        cat piece
        ((i != 32)) || cat "$ROOT/tests/data/logs/intel-forrtl.log"
    done >job.log
}

ours() { seconds parse-backtrace job.log; }
# Its count goes through a pipe, since it stops at the first match when writing to /dev/null.
peer() { seconds sh -c 'LC_ALL=C grep -c Segmentation job.log | cat'; }
floor() { seconds sh -c 'cat job.log >/dev/null'; }
endless() { seconds sh -c 'yes "step 1 done" | parse-backtrace - || true'; }

bench_reading() {
    local ours peer floor
    make_log
    parse-backtrace job.log | grep -q 'rank 41, echo_model.f90:118' || exit
    bench_title 'A log of 1 GiB, in the page cache'
    read -r ours peer floor < <(interleave $ROUNDS ours peer floor)
    bench_row parse-backtrace "$ours s" "grep $peer s; cat $floor s" 'twice grep' "$ours <= 2 * $peer"
    bench_row memory "$(peak_megabytes parse-backtrace job.log) MB" ''
    bench_row 'refusing an endless pipe' "$(endless) s" ''
}

bench_reading
