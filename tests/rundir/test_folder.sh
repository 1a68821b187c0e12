#!/usr/bin/env bash
# The run's folder: who can read it, and how it gives way to a program that wants the name `out`.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"

# The files with the secret in them, and the permissions that find's test asks for.
holding_secret() {
    find out -type f "$@" -exec grep -l SECRET {} +
}

test_what_is_copied_is_for_the_owner_alone() {
    printf 'command: [echo, SECRET]\nenv: {API_KEY: SECRET}\n' >job.yaml
    run bash -c 'umask 0 && profile-ranks -n 1 echo --password=SECRET && run-job --local job.yaml'
    assert_status 0
    assert_has "$(holding_secret)" .prof
    assertEquals '' "$(find out -mindepth 1 -maxdepth 1 -type d ! -perm 700)"
    assertEquals '' "$(holding_secret -perm /077)"
}

test_a_shared_run_can_be_read_by_the_group_and_written_by_the_owner_alone() {
    local mask
    for mask in 000 077; do
        run bash -c "umask $mask && RANKWISE_SHARE=1 profile-ranks -n 1 --run $mask echo SECRET &&
                     collect-job out/$mask"
        assert_status 0
        assertEquals $mask '' "$(find out/$mask ! -type l ! -name '.*' ! -path '*/.live/*' ! -perm -g+r)"
        assertEquals $mask '' "$(find out/$mask ! -type l -perm /022)"
    done
    assertEquals '755 750' "$(stat -c %a out/000 out/077 | xargs)"
}

test_the_programs_own_files_keep_their_modes() {
    run bash -c "umask 002 && profile-ranks sh -c 'touch here \$RANKWISE_RUN_DIR/there'"
    assertEquals '664 664' "$(stat -c %a here out/latest/there | xargs)"
}

# assert_saved_in FOLDER: the whole run is there, and is found as `out`.
assert_saved_in() {
    assert_status 0
    assertEquals 0 "$(<"$1/latest/exit-status")"
    assert_json "$(<"$1/latest/summary.json")" '.outcome == "ok" and .ranks == 1'
    run merge-profiles out
    assert_status 0
    run collect-job out
    assert_has "$OUT" ': ok'
}

test_a_file_named_out_that_is_there_already_is_left_alone() {
    echo 42 >out
    run profile-ranks cat out
    assert_has "$OUT" 42
    assert_saved_in rankwise-out
}

test_a_program_can_make_a_file_named_out() {
    local script
    # shellcheck disable=SC2016
    for script in 'echo 42 >out' 'echo 42 >new && mv new out' 'echo 42 | tee "$PWD/out"' \
        '{ test ! -e out || unlink out; } && echo 42 >./out'; do
        setUp
        run profile-ranks sh -c "$script"
        assertEquals "$script" 42 "$(<out)"
        assert_saved_in rankwise-out
    done
}

test_earlier_runs_survive_a_second_move() {
    profile-ranks --run same sh -c 'echo 1 >out' >&/dev/null
    rm out
    run profile-ranks --run same sh -c 'echo 2 >out'
    assertEquals 2 "$(<out)"
    assert_saved_in rankwise-out
    assertEquals 2 "$(find rankwise-out -type f -name '*.prof' | wc -l)"
}

test_the_users_own_folder_named_out_is_never_moved() {
    mkdir out
    run profile-ranks sh -c '! echo 42 >out && ! mkdir out'
    assert_saved_in out
}

test_mkdir_out_succeeds_once() {
    run profile-ranks sh -c 'mkdir out && echo 42 >out/result && ! mkdir out'
    assertEquals 42 "$(<out/result)"
    assert_saved_in out
}

test_a_run_outlives_the_removal_of_its_folder() {
    run profile-ranks sh -c 'rm -rf out'
    assert_saved_in out
    run profile-ranks sh -c 'rm -rf out && echo 42 >out'
    assert_saved_in rankwise-out
}

run_tests "$@"
