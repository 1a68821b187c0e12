#!/usr/bin/env bash
# Preparing a large sweep, what run-job adds to a run, and the report's time and size.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"
export RANKWISE_SITE=''
exec </dev/null

cat >sweep.yaml <<'END'
command: [solver, "n_cell={n}", "diffusivity={k}"]
sweep: {n: {from: 8, to: 107}, k: {to: 100}}
slurm: {time: 10, hold: true}
END

print_sweep() { seconds run-job --dry-run sweep.yaml; }
submit_sweep() {
    seconds run-job --out "$(mktemp -d out.XXXX)" sweep.yaml
    cluster_cancel_all
}
# The file system's share: the same folders and files, by a program that does nothing else.
copy_folders() { seconds cp -r out.model "$(mktemp -u copy.XXXX)"; }

bench_sweep() {
    local printed submitted copied collected
    bench_title 'A sweep of 10,000 cases'
    cluster_start MaxJobCount=100000 || return
    run-job --out out.model sweep.yaml &>/dev/null && cluster_cancel_all
    read -r printed submitted copied < <(interleave 3 print_sweep submit_sweep copy_folders)
    cluster_stop
    bench_row 'check every case, print the script' "$printed s" '' 'under 2 s' "$printed < 2"
    bench_row 'also make the folders and submit 10 arrays' "$submitted s" \
        "cp -r of those folders $copied s" 'under 2 s' "$submitted < 2"
    collected=$(seconds collect-job out.model)
    bench_row 'collect-job: the table, its CSV and page' "$collected s" \
        "report.html $(megabytes out.model/sweep/report.html) MB"
}

megabytes() { calc "$(stat -c %s "$1") / 1e6"; }
through_run_job() { seconds run-job --local true.yaml; }
directly() { seconds profile-ranks -n 1 true; }

bench_start() {
    local ours bare
    bench_title 'One job'
    echo 'command: ["true"]' >true.yaml
    read -r ours bare < <(interleave 5 through_run_job directly)
    bench_row 'run-job --local of true' "$ours s" "profile-ranks alone $bare s"
}

in_a_sweep() { seconds run-job --local --out "$(mktemp -d out.XXXX)" cases.yaml; }
by_parallel() { seconds parallel --plain --jobs=1 true ::: {1..100}; }

bench_cases() {
    local ours bare
    bench_title 'A sweep on this machine'
    printf 'command: ["true", "{i}"]\nsweep: {i: {to: 100}}\nat_once: 1\n' >cases.yaml
    read -r ours bare < <(interleave 3 in_a_sweep by_parallel)
    bench_row '100 cases of true, each profiled, with its report' "$ours s" "GNU parallel alone $bare s"
}

collect_small() {
    rm -f out/small/symbols.txt
    seconds collect-job out/small
}

bench_report() {
    local small large size
    bench_title 'report.html'
    run-job --local --run small configs/heat.yaml ranks=2 &>/dev/null
    small=$(interleave 5 collect_small)
    bench_row 'collect-job on the heat job, with a picture' "$small s" \
        "$(megabytes out/small/report.html) MB" 'under 1 s' "$small < 1"
    "$BUILD/tests/analysis/profile/replicate_ranks" out/small 10000 100 large
    large=$(seconds collect-job large/replica)
    size=$(megabytes large/replica/report.html)
    bench_row 'its size at 10,000 ranks' "$size MB" "made in $large s" 'under 5 MB' "$size < 5"
}

trap 'cluster_stop; rm -rf "$SCRATCH"' EXIT
bench_sweep
bench_start
bench_cases
bench_report
