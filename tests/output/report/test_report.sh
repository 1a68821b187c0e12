#!/usr/bin/env bash
# report.html for runs, steps, sweeps and lists of jobs, read in Chromium.
# shellcheck source=../../support/common.sh
source "$(dirname "$0")/../../support/common.sh"
export PYTHONPATH=$ROOT/tests/support PYTHONDONTWRITEBYTECODE=1

suite_setup() {
    # shellcheck disable=SC2046 # a list of options
    mpicc -g -O0 "$ROOT/tests/output/report/programs/awkward.c" -o awkward \
        $(pkg-config --cflags --libs rankwise) -Wl,-rpath,"$BUILD/lib"
}

# section ID [RUN]
section() {
    sed -n "/<section id=$1>/,/<.section>/p" "out/${2-latest}/report.html"
}

copy_stored_sweep() {
    mkdir -p out && cp -r "$ROOT/tests/data/sweep-1" out/stored
}

# A sweep with long values, more columns than fit on paper, and more failures than are shown open.
make_wide_sweep() {
    local long=/scratch/projects/aerodynamics/campaign i
    cat >wide.yaml <<END
name: wide
launcher: none
command: [sh, -c, 'echo drag {n}.25; exit \$(({n} > 1 ? 3 : 0)) # {mesh}']
sweep: {n: {to: 7}, mesh: [$long/coarse/wing.msh, $long/fine/wing.msh]}
results:
END
    for i in {1..14}; do echo "  coefficient_$i: 'drag (\S+)'"; done >>wide.yaml
    run run-job --local wide.yaml
}

make_steps() {
    cat >steps.yaml <<'END'
name: wing
steps:
  - {name: mesh, command: [echo]}
  - {name: solve, command: [sh, -c, 'echo no mesh; exit 3']}
END
    run run-job --local steps.yaml
    ln -s "$(dirname "$PWD"/out/wing/*/step-solve)" out/steps
}

test_pages_in_a_browser() {
    run profile-ranks -n 2 --run healthy --sample-hz 1000 "$SUITE/awkward" '"><script>window.pwned=1</script>'
    run debug-ranks --ranks 1 --run crashed "$SUITE/awkward" crash
    run profile-ranks -n 2 --run hung --hang-timeout 1 "$SUITE/awkward" hang
    # Outside the run's folder, and beside a later plotfile that another run left.
    run solver n_cell=8 nsteps=9 plot_int=9
    touch -d '1 hour ago' plt00009/Header
    run profile-ranks --run heat solver n_cell=8 nsteps=4 plot_int=2 plot_file=plt
    run "$BUILD/tests/analysis/profile/replicate_ranks" out/healthy 10000 500 out
    run collect-job out/replica
    assertTrue 'under 5 MB' "(($(stat -c %s out/replica/report.html) < 5000000))"
    copy_stored_sweep
    run collect-job out/stored
    cp -r "$ROOT/tests/data/verdicts/different" out
    run collect-job out/different
    cp -r "$ROOT/tests/data/varied_v1" out/varied
    run collect-job out/varied
    make_wide_sweep
    make_steps
    mkdir out/jobs && list-jobs --format html out/{healthy,crashed,hung} >out/jobs/report.html
    assertTrue 'valid UTF-8' 'iconv -f UTF-8 -t UTF-16 out/*/report.html >/dev/null'

    RUN_LIMIT=500 run "${PYTHON:-/usr/bin/python3}" "$ROOT/tests/output/report/programs/pages.py"
    assertEquals "${OUT##*$'\n'}: $ERR" 0 "$STATUS"
    run merge-profiles -o flame.svg out/healthy
    assert_has "$(<flame.svg)" '>échange_des_cellules_fantômes'
}

test_a_run_that_was_not_profiled_is_not_called_clean() {
    run profile-ranks --launcher none --no-profile true
    assert_lacks "$ERR $(<out/latest/report.html)" 'No findings'
    assert_has "$(section findings)" 'This run was not profiled'
}

test_missing_source_is_explained_in_its_place() {
    echo 'int main(void) { return *(volatile int *)0; }' | tee gone.c >edited.c
    cc -g gone.c -o gone && cc gone.c -o bare && cc -g edited.c -o edited
    rm gone.c && echo '/* all new */' >edited.c && touch -d '1 hour ago' edited
    run profile-ranks --launcher none ./gone 2>/dev/null
    assert_matches "$(section source)" 'gone.c:1.*cannot be shown.*gone.c could not be read'
    run profile-ranks --launcher none ./bare 2>/dev/null
    assert_matches "$(section source)" 'cannot be shown.*built without -g: [^ ]*/bare'
    run profile-ranks --launcher none ./edited 2>/dev/null
    assert_matches "$(section source)" 'cannot be shown.*edited after the program was built'
    run profile-ranks --launcher none --no-profile ./gone 2>/dev/null
    assert_has "$(section source)" 'no stack was recorded'
}

test_a_hang_shows_the_other_lines_that_its_verdict_names() {
    mkdir out && cp -r "$ROOT"/tests/data/verdicts/{tag,lock-kept} out
    run collect-job out/tag
    assert_matches "$(section source tag)" 'where the message was sent.*class=here>[^/]*/i> *MPI_'
    run collect-job out/lock-kept
    assert_matches "$(section source lock-kept)" 'where the lock was taken.*MPI_Win_lock'
}

test_the_head_says_what_ran_and_in_which_job() {
    mkdir -p out/early && echo 'command: [./flow, --token=s3cret, in put]' >out/early/config.yaml
    echo '{"version": 1, "name": "early", "state": "failed", "exit_status": 1, "attempts": 1,
        "slurm_job": "12_3", "created_unix_ms": 1000000000000, "cause": "setup failed"}' >out/early/status.json
    run collect-job out/early
    assert_has "$(<out/early/report.html)" \
        '<code>./flow --token=[masked] &#39;in put&#39;</code> <span>started 2001-09-09 01:46 UTC</span> <span>Slurm job 12_3'
    assert_json "$(list-jobs --format json out)" '.jobs[0].cause == "setup"'
}

test_table_of_a_stored_sweep() {
    copy_stored_sweep
    run collect-job out/stored
    assert_status 0
    assert_matches "$OUT" 'ranks=2-b +ok +2 +1 +5 s +25% +1.60 +80%'
    assert_has "$OUT" 'ranks=8-d: rank 3 crashed first'
    assertEquals "\
case,tag,ranks,threads,outcome,exit_status,time_s,speedup,efficiency,mpi_share
ranks=1-a,'=1+1,1,1,ok,0,8,1,1,0
ranks=2-b,'=1+1,2,1,ok,0,5,1.6,0.8,0.25
ranks=4-c,'=1+1,4,1,ok,0,4,2,0.5,0.5
ranks=8-d,'=1+1,8,1,crashed,139,1,,,0.5" "$(head -n 5 out/stored/cases.csv | tr -d '"' | cut -d , -f 1-10)"
    assert_json "$(<out/stored/summary.json)" '.outcome == "failed" and .cases[4].outcome == "pending"'
}

# with_sweep FILTER: collect the stored sweep, as the jq FILTER changes it.
with_sweep() {
    jq "$1" "$ROOT/tests/data/sweep-1/sweep.json" >out/stored/sweep.json
    run collect-job --format json out/stored
}

test_a_problem_that_grows_has_no_speedup_unless_it_is_weak_scaling() {
    copy_stored_sweep
    with_sweep '.cases[] |= (.values.tag = .values.ranks)'
    assert_json "$OUT" '[.cases[].speedup] | all(. == null)'
    assert_has "$(<out/stored/report.html)" 'scaling: weak'
    with_sweep '.cases[] |= (.values.tag = .values.ranks) | .scaling = "weak"'
    assert_json "$OUT" '.cases[2] | .efficiency == 2 and .speedup == 8'
}

test_damaged_or_newer_sweep_is_refused() {
    copy_stored_sweep
    with_sweep '.version = 2'
    assert_has "$ERR" 'sweep.json: written by a newer Rankwise'
    with_sweep '.cases[0].folder = "../a"'
    assert_status 1
    echo '{"cases": [' >out/stored/sweep.json
    run collect-job out/stored
    assert_has "$ERR" 'sweep.json:2: '
}

test_secrets_do_not_reach_a_runs_page() {
    printf '%s\n' '#include <stdio.h>' 'int main(int argc, char **argv) {' \
        '    const char *api_key = "s3cret1";' '    printf("token: %s\n", argv[2]), fflush(stdout);' \
        '    for (volatile int i = 0; i < 100000000; i++) continue;' '    return *(volatile int *)0; }' >app.c
    cc -g -O0 app.c -o app
    run debug-ranks -n 1 --ranks 0 --run debugged ./app --password s3cret2 https://ann:s3cret3@host/x
    run profile-ranks -n 1 --run sampled ./app --password s3cret2 https://ann:s3cret3@host/x
    assert_has "$(<out/debugged/report.html)" "api_key<td class=t>local<td class='t code'>[masked]"
    assert_has "$(<out/sampled/report.html)" 'token: [masked]'
    assert_has "$(<out/sampled/report.html)" '--password [masked]'
    assertEquals '' "$(grep -ho '.\{0,40\}s3cret' out/{debugged,sampled}/report.html)"
}

test_secrets_do_not_reach_a_sweeps_page() {
    copy_stored_sweep
    mv out/stored/ranks=8-d out/stored/api_token=s3cret
    with_sweep 'walk(if . == "tag" then "api_token" else . end) | .cases[3].folder = "api_token=s3cret" |
        .cases[].values |= {ranks, api_token: "s3cret"}'
    assert_has "$(<out/stored/cases.csv)" s3cret
    assert_has "$(<out/stored/report.html)" '>[masked]'
    assert_has "$(<out/stored/report.html)" "href='cases.csv'"
    assert_lacks "$(<out/stored/report.html)" s3cret
}

test_a_run_with_no_profile_has_a_page() {
    mkdir -p out/early && echo 'module: no such file' >out/early/job.log
    run collect-job --status 1 out/early
    assert_status 0
    assert_has "$(<out/early/report.html)" 'module: no such file'
}

run_tests "$@"
