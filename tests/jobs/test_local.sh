#!/usr/bin/env bash
# Jobs and sweeps run on this machine.
# shellcheck disable=SC2016 # quoted text here is for the job, or is expected of run-job
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_heat_script_under_bash_from_any_folder() {
    run env PATH=/usr/bin:/bin bash "$ROOT/jobs/heat.slurm" solver.n_cell=16 solver.nsteps=4 solver.plot_int=4
    assert_status 0
    assert_has "$OUT" 'NCalls'
    assert_has "$ERR" 'Wall time'
    assertTrue '[ -e out/latest/plt00004/Header ]'
    assert_json "$(merge-profiles --format json out/*.prof)" '.ranks == 2 and .complete'
    assert_state out/latest '.state == "ok" and .exit_status == 0'
    assert_has "$(readelf -n "$ROOT/bin/solver")" "Build ID: $(cut -d ' ' -f 1 out/latest/build-id)"
}

test_values_stay_text() {
    write_awkward_job
    run run-job --local job.yaml
    assert_status 0
    assert_awkward_job_ran
    run bash -c 'run-job --dry-run job.yaml | bash'
    assert_status 0
    assert_awkward_job_ran
}

test_status_is_the_programs_and_runs_are_kept_apart() {
    echo 'command: [sh, -c, exit 3]' >job.yaml
    run run-job --local --out 'a b' job.yaml
    assert_status 3
    assert_state 'a b/latest' '.state == "failed" and .exit_status == 3'
    run run-job --local --out 'a b' job.yaml setup='(exit 4)'
    assert_status 4
    assert_has "$ERR" 'setup failed: `( exit 4 )` exited with status 4'
    assertEquals 2 "$(find 'a b' -name status.json | wc -l)"
}

test_program_that_reads_the_job_file_sees_the_overrides() {
    printf 'command: [solver, job.yaml]\nsolver: {n_cell: 8, nsteps: 1, plot_int: 1}\n' >job.yaml
    run run-job --local job.yaml solver.nsteps=2
    assert_status 0
    assertTrue '[ -d out/latest/plt00002 ]'
}

test_staged_files_are_copies() {
    mkdir case && echo original | tee case/input a.dat >b.dat && chmod a-w case/input
    cat >job.yaml <<'END'
command: [sh, -c, 'cat *.dat ranks >>input']
stage: [case/, '*.dat']
setup: echo {ranks} >ranks
END
    run run-job --local job.yaml
    assert_status 0
    assertEquals original "$(<case/input)"
    assertEquals $'original\noriginal\noriginal\n1' "$(<out/latest/work/input)"
}

test_modules_are_loaded_and_checked() {
    mkdir modules tools
    program tools/tool <<<'echo "from the module: $FLAVOUR"'
    printf '#%%Module\nprepend-path PATH %s\nsetenv FLAVOUR mint\n' "$PWD/tools" >modules/tool
    printf 'command: [tool]\nmodules: [tool]\n' >job.yaml
    MODULEPATH=$PWD/modules run run-job --local job.yaml
    assert_status 0
    assert_has "$OUT" 'from the module: mint'
    assert_refused 'job.yaml:2: modules' 'no-such-module' <<<$'command: [env]\nmodules: [no-such-module]'
}

test_unfinished_job_starts_again_a_bounded_number_of_times() {
    printf 'command: [sh, -c, "echo try; exit 75"]\nrequeue: 1\n' >job.yaml
    run run-job --local --run mine job.yaml
    assert_status 75
    assert_has "$ERR" 'run it again with --run mine'
    assert_state out/mine '.state == "unfinished" and .attempts == 2'
    run run-job --local --run mine job.yaml command=true
    assert_state out/mine '.state == "ok" and .attempts == 3'
    assertEquals 3 "$(find out/mine -name '*.prof' | wc -l)"
    assert_has "$(<out/mine/attempt-1/config.yaml)" 'exit 75'
}

test_sweep_runs_only_what_remains() {
    mkdir data && echo input >data/in
    program app <<END
echo "\$1" >>"$PWD/ran"
cat "\$2" >result
[[ \$1 != 1.10 || -e $PWD/fixed ]] || exit 5
END
    printf 'name: s\ncommand: [./app, "{x}", data/in]\nsweep: {x: [1.1, 1.10]}\n' >job.yaml
    run run-job --local job.yaml
    assert_status 5
    assert_state out/s/x=1_10-*/ '.state == "failed"'
    assert_has "$(cat out/s/x=1_10-*/config.yaml)" '- 1.10'
    assertEquals $'input\ninput' "$(cat out/s/x=*/work/result)"
    assertTrue '[ -s out/s/x=1_1-*/build-id ]'

    run merge-profiles out
    assert_matches "$ERR" '2 runs found; using the newest, x=1_1'
    run merge-profiles out/*.prof
    assert_matches "$ERR" '2 runs found; using the newest, x=1_1'

    touch fixed && : >ran
    run run-job --local job.yaml 'sweep.x=[1.1, 1.10, 2]' slurm.time=5
    assert_status 0
    assertEquals $'1.10\n2' "$(sort ran)"
    assert_state out/s/earlier/x=1_10-*.1 '.exit_status == 5'

    : >ran
    run run-job --local job.yaml
    assertEquals 'all is done' '' "$(<ran)"
    run run-job --local job.yaml sweep.x=1.1 env.MODE=other
    assertEquals 'another config is another case' 1.1 "$(<ran)"
    run run-job --local --force job.yaml sweep.x=2
    assertEquals $'1.1\n2' "$(<ran)"
    assertEquals 'no link is left dangling' '' "$(find out -name "*.prof" -xtype l)"
}

# assert_redone COUNT WHY [ARGUMENT]...: so many cases run, each adding a line to ran.
assert_redone() {
    : >ran
    run run-job --local job.yaml "${@:3}"
    assert_status 0
    assertEquals "$2: $ERR" "$1" "$(wc -l <ran)"
}

test_sweep_redoes_the_cases_whose_inputs_changed() {
    mkdir mesh && echo old | tee in1 in2 >mesh/points
    program app <<<'cat "$1" mesh/points >result; echo >>"$2"'
    printf 'name: s\ncommand: [./app, "in{i}", ran]\nstage: [mesh]\nsweep: {i: [1, 2]}\n' >job.yaml
    assert_redone 2 'at first'
    touch app in1 mesh/points mesh/.points.swp
    assert_redone 0 'the same contents, and an output that the command names'
    echo new >in2
    assert_redone 1 'an input of one case'
    assert_has "$ERR" "/in2 has changed, so 1 finished case runs again"
    assertEquals $'old\nold\nnew\nold' "$(cat out/s/{earlier/i=2-*.1,i=2-*}/work/result)"
    echo more >mesh/faces
    assert_redone 0 'on request' keep_finished=true
    assert_redone 2 'a staged folder'
    echo '# edited' >>app
    assert_redone 2 'the program'
}

# The script hides the program, and the program's input is named nowhere.
test_sweep_notices_what_the_ranks_ran_and_read() {
    build() {
        mpicc -x c -DVERSION="$1" -o bin/app - <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void) { MPI_Init(0, 0); getc(fopen("table", "r")); puts(VERSION); return MPI_Finalize(); }
END
    }
    mkdir bin && build '"1"' && echo a >table
    program wrapper <<<'echo >>ran; bin/app; [[ ! -e edit ]] || echo c >table'
    printf 'name: s\ncommand: [./wrapper]\ndirectory: .\nsweep: {ranks: 1}\n' >job.yaml
    assert_redone 1 'at first'
    build '"1"'
    assert_redone 0 'the same build again'
    build '"2"'
    assert_redone 1 'a new build'
    echo b >table && touch edit
    assert_redone 1 'a file that it read'
    rm edit
    assert_redone 1 'a file that changed while it ran'
}

test_sweep_notices_a_python_module_behind_its_cache() {
    local python=${PYTHON:-/usr/bin/python3}
    echo 'import part; print(file=open("ran", "a"))' >main.py
    echo 'a = 1' >part.py && "$python" -m compileall -q part.py
    printf 'name: s\ncommand: [%s, main.py]\ndirectory: .\nsweep: {threads: 1}\n' "$python" >job.yaml
    assert_redone 1 'at first'
    echo 'a = 22' >part.py
    assert_redone 1 'its source'
}

test_nothing_of_the_environment_is_recorded() {
    printf 'command: [sh, -c, kill -SEGV $$]\ndebug: {ranks: 0}\nsweep: {threads: 1}\n' >job.yaml
    API_TOKEN=not-to-be-seen run run-job --local job.yaml
    assertTrue '[ -s out/job/threads=*/0.gdb.log ]'
    assertEquals '' "$(grep -rl -e not-to-be-seen -e API_TOKEN out)"
}

test_stored_lists_of_inputs() {
    program app <<<'echo >>"$1"'
    printf 'name: s\ncommand: [./app, ran]\nsweep: {threads: 1}\n' >job.yaml
    assert_redone 1 'at first'
    local case=(out/s/threads=*/)
    printf 'n_cell = 8\n' >input
    sed "s|/home/user|$PWD|" "$ROOT/tests/data/inputs-1.txt" >"${case[0]}/inputs.txt"
    assert_redone 0 'as listed'
    echo >>input
    assert_redone 1 'not as listed'
    rm "${case[0]}/inputs.txt" && echo "0123  $ROOT/bin/solver" >"${case[0]}/build-id"
    assert_redone 1 'with only a build-id'
}

test_two_sweeps_in_one_folder_share_the_cases() {
    program app <<<'echo "$1" >>"$2"'
    printf 'name: s\ncommand: [./app, "{i}", ran]\nsweep: {i: {to: 6}}\n' >job.yaml
    : >ran
    run-job --local job.yaml &>first.log &
    run run-job --local job.yaml
    wait $!
    assertEquals '1 2 3 4 5 6' "$(sort ran | xargs)"
    assertFalse '[ -e out/s/earlier ]'
}

test_interrupted_sweep_stops_its_cases_and_can_go_on() {
    write_patient_program
    printf 'name: s\ncommand: [./patient, "{i}"]\nsweep: {i: {to: 3}}\nat_once: 2\n' >job.yaml
    run-job --local job.yaml &>first.log &
    local first=$!
    assertTrue 'two at once' 'wait_until 60 test -e started1.1 -a -e started2.1'
    kill -TERM $first
    wait $first
    assertEquals 143 $?
    assert_has "$(<first.log)" 'stopped early'
    assert_state out/s/i=1-*/ '.state == "killed"'
    assert_state out/s/i=3-*/ '.state == "pending"'
    touch go
    run run-job --local job.yaml
    assert_status 0
}

test_killing_run_job_outright_ends_the_program() {
    program app <<<'echo $$ >pid; exec sleep 600'
    echo 'command: [./app]' >job.yaml
    run-job --local job.yaml &>/dev/null &
    local runner=$!
    disown
    wait_until 60 test -s pid && kill -KILL $runner
    assertTrue "wait_until 60 test ! -e /proc/$(<pid)/exe"
    wait_until 60 test -e out/latest/report.html
}

test_after_needs_the_other_job_to_have_succeeded() {
    printf 'name: second\ncommand: ["true"]\nafter: first\n' >job.yaml
    run run-job --local job.yaml
    assert_has "$ERR" "job.yaml:3: after: no job called 'first'"
    run run-job --local job.yaml name=first after= command=false
    run run-job --local job.yaml
    assert_has "$ERR" 'has not succeeded'
    run run-job --local --run fixed job.yaml name=first after=
    run run-job --local job.yaml
    assert_status 0
}

test_a_colon_among_the_arguments_is_text() {
    echo 'command: [echo, a, ":", touch, ran]' >job.yaml
    run run-job --local job.yaml ranks=2
    assertEquals $'a : touch ran\na : touch ran' "$OUT"
    assertFalse '[ -e ran ]'
}

test_copies_are_private_unless_the_job_shares_them() {
    printf 'steps: [{command: [echo, secret], shared: true}]\nresults: {a: {pattern: (secret), text: true}}\n' >job.yaml
    (umask 022 && run-job --local job.yaml name=mine && run-job --local job.yaml name=ours share=true) >log 2>&1
    assertEquals '' "$(find out/mine -type f -perm /044 -exec grep -l secret {} +)"
    assertEquals 700 "$(stat -c %a out/mine)"
    assertEquals '' "$(find out/ours -name .live -prune -o ! -perm -044 -print)"
    assertEquals '' "$(find out ! -type l -perm /022)"
}

test_the_users_own_files_stay_when_a_job_starts_again() {
    printf 'command: [sh, -c, "cd {run_dir}; test -e 000100.chk || { touch 000100.chk; exit 75; }"]\nrequeue: 1\n' >job.yaml
    run run-job --local job.yaml
    assert_status 0
}

# Each signal is sent once the one before has arrived, so that the kernel cannot merge them.
test_a_signal_arrives_once_however_it_was_sent() {
    local runner study
    program app <<END
trap 'echo >>"$PWD/got"' USR1
trap exit USR2
echo \$\$ >"$PWD/pid"
while :; do sleep 0.02 & wait; done
END
    echo 'command: [./app]' >job.yaml
    for study in launcher=none sweep.threads=1; do
        rm -f pid got
        run-job --local job.yaml "$study" &>log &
        runner=$!
        wait_until 60 test -s pid && kill -USR1 $runner
        assertTrue "$study" 'wait_until 60 test -s got'
        kill -USR2 $runner
        wait $runner
        assertEquals "$study" 1 "$(wc -l <got)"
    done
}

test_packed_cases_are_told_how_many_run_at_once() {
    printf 'command: [printenv, RANKWISE_LAUNCHES]\nsweep: {threads: [1, 2]}\nat_once: 5\n' >job.yaml
    run run-job --local job.yaml
    assertEquals '2 2' "$(head -qn 1 out/job/threads=*/job.log | xargs)"
}

run_tests "$@"
