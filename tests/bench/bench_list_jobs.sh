#!/usr/bin/env bash
# list-jobs on 100,000 jobs, beside reading their files.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
JOBS=${JOBS:-100000}

mkdir out site
seq -f 'out/job%.0f' "$JOBS" | xargs mkdir
awk -v jobs="$JOBS" '{ lines[NR] = $0 } END {
    for (job = 1; job <= jobs; job++) {
        text = ""
        for (i = 1; i <= NR; i++) text = text (lines[i] ~ /^(job|wall_s|run|text) / ? lines[i] job : lines[i]) "\n"
        printf "%s", text >(file = "out/job" job "/usage.txt"); close(file)
        printf "%s", text >(file = "site/" job ".usage.txt"); close(file)
    } }' "$ROOT/tests/data/usage-1/usage.txt"

bench_title "list-jobs, $JOBS jobs"
for place in out site; do
    floor=$(seconds find $place -name '*usage.txt' -exec cat {} +)
    for format in text json html; do
        took=$(seconds list-jobs --format $format $place)
        bench_row "$place, as $format" "$took s" "find and cat: $floor s" "under 2 s" "$took < 2"
    done
done
