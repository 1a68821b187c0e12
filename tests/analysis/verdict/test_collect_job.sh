#!/usr/bin/env bash
source "$(dirname "$0")/../../support/common.sh"
source "$ROOT/tests/analysis/verdict/common.sh"

FAULTS=$ROOT/tests/analysis/zoo/programs/faults.c

suite_setup() {
    mpicc -g "$PROGRAMS/stall.c" -o stall
}

summary() {
    cat "${1:-out/latest}/summary.json"
}

preloaded() {
    run mpirun -n 3 -x "LD_PRELOAD=$BUILD/lib/librankwise-mpi.so" "$ZOO/O2/c" "$@"
}

test_a_healthy_run_gets_its_profile_and_a_damaged_file_is_left_out() {
    run profile-ranks -n 2 "$ZOO/O2/c"
    assert_matches "$ERR" 'all 2 ranks finished normally.*MPI_Barrier'
    assert_json "$(summary)" '.outcome == "ok" and .ranks_at_fault == [] and .where == null'
    head -c 500 out/latest/*.prof >damaged && mv damaged out/latest/damaged.prof
    run collect-job out
    assert_status 0
    assert_matches "$OUT" 'all 2 ranks finished normally.*left out .*damaged.prof'
}

test_with_no_supervisor_the_rank_at_fault_is_told_from_the_rest() {
    preloaded null_write 2
    run collect-job --format json out
    assertEquals "$(summary)" "$OUT"
    assert_json "$OUT" ".outcome == \"crashed\" and .ranks_at_fault == [2] and
        .where.line == $(line_of 'FAULT null_write' "$FAULTS")"
    assert_json "$OUT" '.ranks_failed_later == [] and (.source | map(.text) | any(contains("FAULT")))'
}

test_with_no_supervisor_a_rank_that_vanishes_is_named() {
    preloaded killed 1
    run collect-job --format json out
    assert_json "$OUT" '.outcome == "killed" and (.ranks_at_fault | index(1)) and
        any(.findings[]; .kind == "missing_ranks")'
}

test_the_verdict_is_the_sentence_then_the_source_then_the_stacks() {
    local line
    line=$(line_of 'FAULT null_write' "$FAULTS")
    run mpirun -n 3 profile-ranks "$ZOO/O0/c" null_write 1
    run collect-job out
    assert_status 0
    assert_matches "$OUT" "SIGSEGV writing address 0x0 \(rank 1, faults.c:$line\)
rank 1 crashed first in null_write at faults.c:$line
not at fault, only stopped afterwards: ranks 0,2
.*> +$line \|.*
rank 1: SIGSEGV.*#1 +main at .*
ranks? 0[,2]*: stopped"
}

test_gdbs_values_reach_the_verdict() {
    run debug-ranks --ranks 0 "$ZOO/O0/c" null_write 0
    assert_matches "$ERR" 'Values on rank 0 in null_write at faults.c:[0-9]+.*cells = 42'
    assert_json "$(summary)" '.values[0].variables == [{name: "cells", value: "42", argument: false}]'
}

test_memchecks_first_real_error_fails_a_run_that_seemed_well() {
    printf '%s\n' '#include <stdlib.h>' 'int main(void) {' 'char *cells = malloc(8);' \
        'cells[8] = 1;' 'cells[9] = 1;' '}' >overrun.c
    cc -g -w overrun.c -o overrun
    run debug-ranks --ranks 0 --tool memcheck ./overrun
    assert_json "$(summary)" '.outcome == "failed" and .ranks_at_fault == [0] and .where.line == 4'
    assert_matches "$ERR" "Invalid write of size 1 in main at overrun.c:4 .*alloc'd in main at overrun.c:3"
    assertEquals 'times that it is told' 1 "$(grep -c "alloc'd in main" <<<"$ERR")"
}

test_a_static_program_gets_its_stack_from_the_log() {
    gfortran -g -static "$PROGRAMS/relax.f90" -o relax
    run profile-ranks -n 1 ./relax
    assert_json "$(summary)" ".outcome == \"crashed\" and .ranks_at_fault == [0] and
        .where.line == $(line_of RELAX "$PROGRAMS/relax.f90")"
}

is_hung() {
    [[ $(collect-job --format json out | jq -r .outcome) == hung ]]
}

test_a_running_job_is_judged_and_left_running_and_then_interrupted() {
    local job line
    line=$(line_of STALL "$PROGRAMS/stall.c")
    env --default-signal=INT profile-ranks -n 2 "$SUITE/stall" >log 2>&1 &
    job=$!
    wait_until 120 test -e up.0 -a -e up.1
    wait_until 120 is_hung || fail "never hung: $(summary)"
    assert_json "$(summary)" ".ranks_at_fault == [0, 1] and .where.line == $line and
        (.text | test(\"^deadlock.*still running\"))"
    kill -INT "$job" || fail 'the job has ended'
    wait "$job"
    assert_json "$(summary)" ".outcome == \"killed\" and .where.line == $line and (.waits | length > 0)"
}

test_a_job_that_never_started_shows_its_log() {
    run profile-ranks -n 2 --launcher-arg=--no-such-option "$ZOO/O0/c"
    assert_matches "$ERR" 'no rank left a record.*no-such-option'
    assert_json "$(summary)" '.outcome == "failed"'
}

test_slurms_words_count_and_an_earlier_verdict_in_the_log_does_not() {
    mkdir job
    echo 'slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2027-01-01T00:00:00 DUE TO TIME LIMIT ***' >job/job.log
    collect-job job >first
    cat first >>job/job.log
    run collect-job job
    assertEquals "$(<first)" "$OUT"
    assert_json "$(summary job)" '.outcome == "timeout" and (.log_tail | contains("Rankwise") | not)'
}

test_a_steps_line_does_not_undo_the_jobs() {
    local reason
    mkdir job
    for reason in ':cancelled' 'DUE TO PREEMPTION :preempted'; do
        printf 'slurmstepd: error: *** %s ON n1 CANCELLED AT 2027-01-01T00:00:00 %s***\n' \
            'JOB 7' "${reason%:*}" 'STEP 7.0' '' >job/job.log
        run collect-job job
        assert_has "$OUT" "the job was ${reason#*:}"
    done
}

test_a_line_that_only_the_log_has() {
    printf '%s\n' 'import json' 'def load():' '    json.loads("")' 'def step():' '    {}["dt"]' \
        'try: load()' 'except ValueError: step()' >run.py
    run profile-ranks -n 1 /usr/bin/python3 run.py
    assert_json "$(summary)" '.where.function == "step" and .where.line == 5 and (.text | test("KeyError"))'
    printf '%s\n' 'integer :: cells(2), i = 3' 'cells(i) = 1' 'end' >bounds.f90
    gfortran -fcheck=bounds bounds.f90 -o bounds
    run profile-ranks -n 1 ./bounds
    assert_json "$(summary)" '.where.file == "bounds.f90" and .where.line == 2'
}

test_a_commands_own_error_message_is_quoted() {
    LC_ALL=C run profile-ranks -n 1 wc absent.csv
    assert_json "$(summary)" '.text | startswith("wc: absent.csv: No such file")'
}

# capped COMMAND...: with 300 MB of address space and 20 s of CPU time.
capped() {
    run bash -c 'ulimit -v 300000 -t 20 && exec "$@"' capped "$@"
}

test_files_past_their_limits_are_left_out_quickly() {
    cp -r "$SAMPLES/run_v1" .
    truncate -s 20G run_v1/{1.gdb.log,symbols.txt,job.log}
    capped collect-job run_v1
    assert_status 0
    assert_matches "$OUT" 'rank 1 crashed first.*left out run_v1/1.gdb.log: .*limit'
    capped parse-backtrace run_v1/job.log
    assert_status 1
    assert_has "$ERR" 'job.log: larger than the limit of 16 GiB'
    { head -n 13 run_v1/Backtrace.1 && seq -f '#0 /none+0x%.0f' 3000000 && echo end; } >deep
    capped parse-backtrace --format json deep
    assert_json "$OUT" '.groups[0] | .cut and (.frames | length) == 2048'
}

test_a_folder_of_amrex_backtraces_is_a_run() {
    cp -r "$SAMPLES/amrex_fpe_elfutils" job
    run collect-job job
    assert_json "$(summary job)" '.outcome == "crashed" and .ranks_at_fault == [0] and
        .where.function == "demo::limiter" and .where.line == 15'
}

test_a_run_stored_by_the_first_release_opens() {
    cp -r "$SAMPLES/run_v1" .
    run collect-job run_v1
    assert_has "$OUT" 'SIGSEGV writing address 0x0 (rank 1, halo.c:8)'
    assert_has "$OUT" 'ghost[width] = value;'
    assert_has "$OUT" 'width = 16'
    assert_matches "$OUT" 'ranks 0,2: stopped in MPI_Barrier'
}

STORED=$ROOT/tests/data/verdicts

test_a_cut_profile_leaves_the_stored_verdict_as_it_was() {
    cp -r "$STORED/signals-own-group" good && cp -r "$STORED/cycle" hung && cp -r good fresh
    local name
    for name in good hung; do
        collect-job --quiet "$name" && cp -r "$name" "$name.before"
        truncate -s 3000 "$name"/*.prof
        run collect-job "$name"
        assert_status 0
        assert_matches "$OUT" "$(jq -r .outcome "$name/summary.json").*stored then.*vm.prof"
        assertEquals '' "$(diff -r --exclude '*.prof' "$name.before" "$name")"
    done
    truncate -s 3000 fresh/*.prof
    run collect-job --format json fresh
    assert_json "$OUT" '.outcome == "ok" and (.text | test("status 0, but no rank left a record"))'
}

test_a_crash_that_only_mpirun_saw_is_not_put_down_to_the_outside() {
    cp -r "$STORED/signals-own-group" run
    echo 'mpirun noticed that process rank 1 with PID 0 on node n1 exited on signal 11 (Segmentation fault).' >run/output.log
    run collect-job --format json --status 139 run
    assert_json "$OUT" '.outcome == "crashed" and .ranks_at_fault == [] and (.text | test("MPI_Comm_spawn.*SIGSEGV"))'
}

# step JOB STEP PROGRAM STORED_RUN: as if it had just started.
step() {
    local name=job$1-step$2-$3
    mkdir -p out && cp -r "$STORED/$4" "out/$name" && ln -sfn "$name" out/latest
    printf '%s\n' "job $1" "step $2" "program $3" "started_unix_ns $(date +%s%N)" >"out/$name/origin.txt"
}

test_a_job_leads_with_its_first_failed_step_and_lists_all() {
    step 7 0 mesh signals-own-group && step 7 1 solve null-write && step 7 2 plot exits
    step 7 3 pack signals-own-group
    collect-job --quiet out/job7-step0-mesh
    collect-job --quiet out/job7-step2-plot
    run collect-job out
    assert_matches "$OUT" '^Rankwise: run job7-step1-solve: crashed
SIGSEGV .*The 4 steps of job 7:
    mesh +ok .*
  \* solve +crashed .*
    plot +failed .*: exited with status 3 \(rank 1, .*
    pack +ok '
    run collect-job --format json out
    assertEquals "$(summary out/job7-step1-solve)" "$OUT"
    assert_json "$OUT" '.outcome == "crashed" and .job == "7" and [.steps[] | .step + .program + " " + .outcome] ==
        ["0mesh ok", "1solve crashed", "2plot failed", "3pack ok"]'
    assert_json "$(summary out/job7-step3-pack)" '.outcome == "ok"'
    run collect-job --run job7-step2-plot out
    assert_matches "$OUT" '^Rankwise: run job7-step2-plot: failed'
}

test_the_job_is_its_own_or_the_one_named_or_the_newest() {
    step 7 0 solve null-write && step 8 0 mesh signals-own-group && step 8 1 plot signals-own-group
    assert_json "$(collect-job --format json out)" '.run == "job8-step1-plot" and .outcome == "ok"'
    assert_json "$(collect-job --format json --job 7 out)" '.outcome == "crashed"'
    assert_json "$(SLURM_JOB_ID=7 collect-job --format json out)" '.outcome == "crashed"'
    assert_json "$(SLURM_JOB_ID=7 collect-job --format json --job 8 out)" '.job == "8"'
    assert_json "$(SLURM_JOB_ID=9 collect-job --format json out/latest)" '.run == "job8-step1-plot"'
    run collect-job --job 9 out
    assert_status 1
    assert_has "$ERR" 'no run of job 9'
    local folder
    for folder in out absent; do
        SLURM_JOB_ID=9 run collect-job "$folder"
        assert_status 1
        assert_matches "$OUT" '^Rankwise: job 9: failed.no rank of job 9 started'
    done
}

test_collectors_at_once_leave_whole_files() {
    step 7 0 solve cycle
    local i collectors=()
    for i in 1 2 3 4 5 6; do
        collect-job --format json out >"$i.json" &
        collectors+=($!)
    done
    for i in "${!collectors[@]}"; do
        wait "${collectors[i]}" || fail "collector $i"
        assertEquals "$(<"$((i + 1)).json")" "$(<1.json)"
    done
    assertEquals "$(<1.json)" "$(summary)"
    assertEquals 'temporary files' '' "$(find out/latest/ -name '.*')"
}

test_what_is_no_run_is_refused_and_left_alone() {
    mkdir empty
    run collect-job empty
    assert_status 1
    assert_has "$ERR" 'empty: no run there'
    assertEquals '' "$(ls -A empty)"
    run collect-job absent
    assert_status 1
    run collect-job
    assert_status 2
}

run_tests "$@"
