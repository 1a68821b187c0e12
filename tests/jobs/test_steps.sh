#!/usr/bin/env bash
# Steps, templates and stdin, on this machine.
# shellcheck disable=SC2016 # quoted text here is for the job, or is expected of run-job
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_a_failed_step_stops_its_case_which_resumes_there() {
    write_note_program
    cat >job.yaml <<'END'
name: s
sweep: {n: [1, 2]}
steps:
  - {name: mesh, command: [bash, -c, '"$0" mesh {n}; echo {n} >mesh', "{config_dir}/note"]}
  - {name: solve, command: [bash, -c, 'echo try >>field; "$0" solve $(<mesh)', "{config_dir}/note"]}
  - {name: post, command: [./note, post, "{n}"]}
END
    touch break-solve-2
    assert_runs 3 'mesh 1|mesh 2|post 1|solve 1|solve 2'
    assert_has "$(grep n=2 out/s/cases.csv)" "step 'solve': Error: solve is broken"
    assert_json "$(collect-job --format json out/s/n=2-*/)" \
        '.outcome == "failed" and .step == "solve" and [.steps[].outcome] == ["ok", "failed", "pending"]'
    assert_has "$(cat out/s/n=2-*/report.html)" "href='step-solve/report.html'"

    rm break-solve-2
    assert_runs 0 'post 2|solve 2'
    assertEquals 'it began clean, and nothing is lost' $'try\ntry' "$(cat out/s/{n=2-*,earlier/n=2-*}/work/field)"
    assert_runs 0 ''
    assert_runs 0 'post edited|post edited' 'steps.post.command=[./note, post, edited]'
    assert_has "$ERR" "step 'post' has changed, so 2 finished cases run again"
}

test_a_step_is_redone_when_its_own_input_changes() {
    write_note_program
    echo 1 | tee mesh.in >post.in
    cat >job.yaml <<'END'
env: {TRACE: "{config_dir}/trace"}
steps:
  - {name: mesh, command: [./note, mesh], stdin: mesh.in}
  - {name: post, command: [bash, -c, 'cat post.in | tee -a "$TRACE"; "$0" post', ./note], stage: post.in}
END
    : >trace
    assert_runs 0 'mesh|post'
    assert_has "$OUT" $'\n1\n'
    assert_runs 0 ''
    echo 2 >post.in
    assert_runs 0 'post'
    assert_matches "$OUT" $'^2\n'
    echo 2 >mesh.in
    assert_runs 0 'mesh|post'
    assert_runs 0 'mesh|post' --force
}

test_files_that_a_later_step_rewrote_are_made_again() {
    write_note_program
    cat >job.yaml <<'END'
steps:
  - {name: first, command: [bash, -c, 'echo first >log; "$0" first', ./note]}
  - {name: mesh, command: [bash, -c, 'echo 1 >size; "$0" mesh', ./note]}
  - {name: scale, command: [bash, -c, 'echo $((10 * $(<size))) >size; echo more >>log; "$0" scale', ./note]}
END
    touch break-scale
    assert_runs 3 'first|mesh|scale'
    assert_json "$(<out/job/summary.json)" '(.text | startswith("step '\''scale'\'': ")) and (.steps | length) == 3'
    rm break-scale
    assert_runs 0 'mesh|scale'
    assertEquals 'scaled once' 10 "$(cat out/job/case-*/work/size)"
}

test_a_shared_step_runs_once_for_the_values_that_it_uses() {
    write_note_program
    echo 'cells {n}' >mesh.in
    cat >job.yaml <<'END'
name: s
sweep: {n: [1, 2], angle: [a, b]}
at_once: 4
profile: false
steps:
  - {name: mesh, shared: true, template: mesh.in, command: [bash, -c, '"$0" mesh $(cut -c7- mesh.in)', ./note]}
  - {name: solve, command: [bash, -c, 'echo {angle} >>mesh.in']}
END
    touch break-mesh-2
    assert_runs 3 'mesh 1|mesh 2'
    assertEquals 2 "$(grep -c "step 'mesh': Error: mesh is broken" out/s/cases.csv)"
    rm break-mesh-2
    assert_runs 0 'mesh 2'
    assertEquals 'each has a copy' 'cells 1 a cells 1 b cells 2 a cells 2 b' "$(cat out/s/n=*/work/mesh.in | xargs)"
    assert_json "$(list-jobs --format json out)" '[.jobs[] | select(.id == "step-mesh")] | length == 3'
    assert_runs 0 '' sweep.angle=c
    echo 'cells {n}0' >mesh.in
    assert_runs 0 'mesh 10' sweep.n=1
}

test_each_step_has_its_own_ranks_threads_and_options() {
    cat >job.yaml <<'END'
env: {A: job, B: job}
setup: export C=job
steps:
  - name: wide
    ranks: 2
    threads: 3
    env: {B: step}
    setup: C+=+step
    profile: {split_output: true}
    command: [bash, -c, 'echo $A $B $C $OMP_NUM_THREADS $OMPI_COMM_WORLD_SIZE']
  - {name: serial, command: [bash, -c, 'echo $B $C $OMP_NUM_THREADS ${OMPI_COMM_WORLD_SIZE-alone} {ranks}']}
END
    run run-job --local job.yaml
    assert_status 0
    assertEquals 'job step job+step 3 2' "$(cat out/job/case-*/step-wide/1.stdout)"
    assert_has "$OUT" 'job job 1 alone 2'
    assert_json "$(merge-profiles --format json out/job/case-*/step-wide)" '.ranks == 2'
    run run-job --dry-run job.yaml 'steps.serial.threads=4' steps.wide.ranks=8 steps.wide.threads=2
    assert_has "$OUT" $'--ntasks=4\n#SBATCH --cpus-per-task=4'
}

test_values_stay_text_in_templates_and_stdin() {
    printf '\xef\xbb\xbfa={a} {b} ${a} {other} {ranks}\r\n' >deck
    cp deck original
    cat >job.yaml <<'END'
command: [cat]
stdin: in/deck
template: {in/deck: deck, deck: deck}
sweep: {a: ['$(touch pwned) & \1 {b}'], b: [[1.10, 007]]}
END
    run run-job --local job.yaml
    assert_status 0
    assert_lacks "$ERR" 'nothing uses'
    assert_has "$OUT" 'a=$(touch pwned) & \1 {b} 1.10 007 ${a} {other} 1'$'\r'
    assertTrue 'cmp deck original'
    printf 'command: [tac]\nstdin: lines\nranks: 1\n' >job.yaml && printf 'b\na\n' >lines
    run run-job --local job.yaml
    assertEquals $'a\nb' "$OUT"
}

test_mistakes_in_steps_are_refused_with_their_lines() {
    assert_refused "job.yaml:3: unknown key 'rank'" <<<$'steps:\n- command: [env]\n  rank: 2'
    assert_refused 'job.yaml:3' "line 2 is called 'a' too" <<<$'steps:\n- {name: a, command: env}\n- {name: a, command: env}'
    assert_refused 'job.yaml:3' 'nothing to run' <<<$'steps:\n- {command: env}\n- {name: b}'
    assert_refused 'job.yaml:3' "'nowhere' is not on PATH" <<<$'steps:\n- {command: env}\n- {command: nowhere}'
    assert_refused 'job.yaml:1: command: cannot be used with `steps`' <<<$'command: env\nsteps: [{command: env}]'
    assert_refused 'job.yaml:3' 'shared steps come first' <<<$'steps:\n- {command: env}\n- {command: env, shared: true}'
    assert_refused 'job.yaml:1' "a step's name" <<<'steps: [{name: a/b, command: env}]'
    assert_refused 'job.yaml:1: steps: expected a list' <<<'steps: 5'
    assert_refused 'every step is serial' <<<$'steps: [{command: env}]\nslurm: {ntasks-per-node: 4}'
    assert_refused 'pass the value in `env`' <<<$'steps: [{command: env, setup: "echo {a}"}]\nsweep: {a: ["x;y"]}'
    assert_refused 'job.yaml:2: template' "no file 'deck'" <<<$'command: env\ntemplate: deck'
    assert_refused 'job.yaml:2: stdin' "no file 'deck'" <<<$'command: env\nstdin: deck'
    printf '\n{angel}\n' >deck
    assert_refused 'inside the work folder' <<<$'command: env\ntemplate: {../deck: deck}'
    assert_refused 'deck:2' 'did you mean {angle}' <<<$'command: env\ntemplate: deck\nsweep: {angle: [1]}'
}

test_a_step_that_the_warning_ends_starts_again_from_clean_files() {
    write_note_program
    program solve <<END
echo try >>field
"$PWD/note" solve
[[ -e $PWD/warned ]] || { touch "$PWD/waiting"; exec sleep 600; }
END
    printf 'signal: USR1\nsteps: [{command: [./note, mesh]}, {command: [./solve]}]\n' >job.yaml
    run-job --local job.yaml &>log &
    wait_until 60 test -e waiting && touch warned && kill -USR1 $!
    wait $!
    assertEquals 75 $?
    assert_state out/job/case-*/ '.state == "unfinished"'
    assert_runs 0 solve
    assertEquals try "$(cat out/job/case-*/work/field)"
}

test_a_shared_step_that_was_killed_outright_starts_again() {
    write_note_program
    program mesh <<END
echo try >>cells
[[ -e $PWD/again ]] || { touch "$PWD/again"; kill -KILL \$RUNNER; exit 1; }
END
    cat >job.yaml <<'END'
steps:
  - {name: mesh, shared: true, setup: 'export RUNNER=$PPID', command: [./mesh]}
  - {name: solve, command: [./note, solve]}
END
    run run-job --local job.yaml
    assert_status 1
    wait_until 60 compgen -G 'out/job/shared/*/step-mesh/report.html' >/dev/null
    assert_runs 0 solve
    assertEquals try "$(cat out/job/case-*/work/cells)"
}

test_new_keys_are_still_free_as_names_of_values() {
    printf 'command: [echo, "{steps}", "{results}"]\nsweep: {steps: [5], results: [a], repeat: [1, 2]}\n' >job.yaml
    run run-job --dry-run job.yaml
    assert_status 0
    assert_matches "$OUT" 'steps=5\+results=a\+repeat=2-[0-9a-f]+  echo 5 a'
}

test_stored_records_of_steps_and_results() {
    write_note_program
    cp -R "$ROOT/tests/data/study-1/." .
    assert_runs 0 ''
    assert_json "$(<out/study/summary.json)" '.results == {"lift": 0.25}'
    assert_runs 0 'again' 'steps.solve.command=[./note, again]' results=
    assertEquals 'what the step had made' old "$(cat out/study/earlier/*/work/field)"
}

run_tests "$@"
