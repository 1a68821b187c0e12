#!/usr/bin/env bash
# list-jobs, the site's folder, and the advice on what a job asked for.
# shellcheck source=../../launch/common.sh
source "$(dirname "$0")/../../launch/common.sh"
# shellcheck source=../../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_teardown() { cluster_stop; }

# record FOLDER KEY=VALUE...: a collected run of an hour, with these lines changed.
record() {
    mkdir -p "$1"
    printf '%s\n' 'rankwise-usage 1' outcome=ok program=solver wall_s=3600 ranks=10 \
        started_unix_s=1800000000 "${@:2}" end | sed 's/=/ /' >"$1/usage.txt"
}

known_jobs() {
    record a/out/one job=1 efficiency=0.75
    record a/out/two job=2 program=mesh ranks=2 efficiency=1 started_unix_s=1800100000
    record a/out/three job=2 ranks=6 outcome=crashed cause=SIGSEGV started_unix_s=1800103600 \
        job_cpus=8 job_elapsed_s=7200 'text=rank 3 <crashed>'
    record b/deep/out/four job=3 'program==evil()' started_unix_s=1800200000
}

test_steps_add_up_to_a_job_and_losses_follow_the_rule() {
    known_jobs
    run list-jobs --format json a b a/out/one
    assert_json "$OUT" '[.jobs[] | [.id, .runs, .outcome, .program, .core_hours, .lost_core_hours, .efficiency]] ==
        [["1", 1, "ok", "solver", 10, 2.5, 0.75], ["2", 2, "crashed", "solver", 16, 12, 1],
         ["3", 1, "ok", "=evil()", 10, null, null]]'
    assert_json "$OUT" ".jobs[0].user == \"$(id -un)\" and .jobs[0].started == \"2027-01-15T08:00:00Z\""
    assert_json "$OUT" '.totals | .jobs == 3 and .failed == 1 and .core_hours == 36 and .lost_core_hours == 14.5'
}

ids() {
    list-jobs --format json "$@" a b | jq -r '[.jobs[].id] | join(" ")'
}

test_it_filters_groups_and_ranks() {
    known_jobs
    assertEquals '2 1 3' "$(ids --sort lost)"
    assertEquals '2' "$(ids --sort core-hours --top 1)"
    assertEquals '2' "$(ids --outcome bad)"
    assertEquals '1 2' "$(ids --program 'SOL*')"
    assertEquals '2' "$(ids --since 2027-01-16 --until 2027-01-16)"
    assertEquals '' "$(ids --user nobody-at-all)"
    assert_json "$(list-jobs --format json --group-by cause a b)" \
        '[.groups[] | [.name, .jobs]] == [["SIGSEGV", 1], ["ok", 2]]'
}

test_users_text_stays_text_in_every_format() {
    known_jobs
    assert_matches "$(list-jobs a b)" 'crashed: SIGSEGV.*3 jobs, of which 1 failed'
    assert_lacks "$(list-jobs --format csv a b)" ',=evil'
    assertEquals 4 "$(list-jobs --format csv a b | wc -l)"
    assert_has "$(list-jobs --format html a b)" 'rank 3 &#60;crashed'
}

test_a_damaged_run_is_named_and_skipped() {
    known_jobs
    truncate -s 28 a/out/one/usage.txt
    record a/out/five job=5 wall_s=soon
    mkdir a/out/six && mkfifo a/out/six/usage.txt
    run list-jobs --format json a
    assert_status 0
    assert_json "$OUT" '[.jobs[].id] == ["2"] and (.skipped | length) == 3'
    assert_has "$ERR" 'a/out/one/usage.txt: it is cut short'
    assert_has "$ERR" 'a/out/five/usage.txt: line 8: wall_s'
    run list-jobs absent
    assert_status 1
}

test_what_earlier_releases_stored_is_listed() {
    cp -r "$ROOT/tests/data/profile_v1" old
    assert_json "$(list-jobs --format json old)" '[.jobs[].outcome] == ["unknown"]'
    collect-job --quiet old && rm old/usage.txt
    assert_json "$(list-jobs --format json old)" '.jobs[0] | .outcome == "ok" and .core_hours > 0'
    assert_json "$(list-jobs --format json "$ROOT/tests/data/usage-1")" \
        '.jobs[0] | .outcome == "crashed" and .cause == "SIGSEGV" and .time_limit_s == 7200'
}

test_real_jobs_agree_with_slurm_and_the_site_learns_nothing_private() {
    # shellcheck disable=SC2119 # no extra configuration
    cluster_start
    local good bad place memory=()
    mkdir -m 3733 site
    export RANKWISE_SITE_DIR=$PWD/site
    ! cluster_has_cgroups || memory=(--mem=3500M)
    good=$(sbatch --parsable --nodes=2 --ntasks=4 --time=2:00:00 "${memory[@]}" --output=good \
        --wrap 'srun --mpi=pmix -n 2 profile-ranks act none 0 0 PRIVATE')
    bad=$(sbatch --parsable --ntasks=2 --time=2:00:00 --output=bad --wrap 'profile-ranks act crash 1 0 PRIVATE')
    cluster_wait
    collect-job --quiet --job "$good" out
    unset RANKWISE_SITE_DIR
    for place in out site; do
        assert_json "$(list-jobs --format json $place)" \
            "[.jobs[] | [.id, .program, .outcome, .cause, .cpus, .time_limit_s]] | sort ==
             [[\"$good\", \"act\", \"ok\", null, 4, 7200], [\"$bad\", \"act\", \"crashed\", \"SIGSEGV\", 2, 7200]]"
    done
    assertEquals '640 640' "$(stat -c %a site/* | paste -sd ' ')"
    assertEquals '' "$(grep -E 'PRIVATE|act\.c|done after' site/*)"
    assert_has "$(<good)" '#SBATCH --time=0:05:00'
    assert_has "$(cat out/job"$good"-*/report.html)" '#SBATCH --time=0:05:00'
    ! cluster_has_cgroups || assert_matches "$(<good)" '#SBATCH --mem=[34]00M'
    assert_lacks "$(<bad)" '#SBATCH'
}

run_tests "$@"
