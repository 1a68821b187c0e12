#!/usr/bin/env bash
# What keeping a rank's last output adds to a printed line.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

cc -w -O2 "$ROOT/tests/runtime/output/programs/chatter.c" -o chatter

per_line() {
    local start=$EPOCHREALTIME
    profile-ranks --launcher none --no-collect ./chatter "$LINES_PRINTED" "$BUFFERING" 2>&1 | cat >/dev/null
    calc "($EPOCHREALTIME - $start) * 1e9 / $LINES_PRINTED"
}
kept() { per_line; }
not_kept() { RANKWISE_OFF=output per_line; }

bench_title 'Printing a line into a pipe'
for BUFFERING in full line none; do
    [[ $BUFFERING == full ]] && LINES_PRINTED=2000000 || LINES_PRINTED=300000
    read -r with without < <(interleave 5 kept not_kept)
    bench_row "buffering: $BUFFERING" "$with ns" "with RANKWISE_OFF=output $without ns"
done
