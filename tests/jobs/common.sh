# shellcheck shell=bash
# What the tests of run-job share.

# shellcheck source=../support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"
export RANKWISE_SITE='' # not the tester's own
exec </dev/null

# program NAME: make an executable shell script from stdin.
program() {
    { echo '#!/usr/bin/env bash' && cat; } >"$1"
    chmod +x "$1"
}

# assert_refused PART... <CONFIG: --dry-run fails, with a message that has each PART.
assert_refused() {
    local part
    cat >job.yaml
    run run-job --dry-run job.yaml
    assert_status 1
    assertEquals '' "$OUT"
    for part; do assert_has "$ERR" "$part"; done
}

# assert_state FOLDER FILTER
assert_state() {
    assert_json "$(<"$1/status.json")" "$2"
}

# state_is FOLDER STATE: for wait_until.
state_is() {
    grep -qs "\"state\": \"$2\"" "$1/status.json"
}

# A job whose words are all traps, for a shell or for YAML. It writes them to seen, NUL-separated.
write_awkward_job() {
    program show <<'END'
printf '%s\0' "$TEXT" "$@" >"$SEEN"
END
    cat >job.yaml <<'END'
name: "it's $(touch pwned)\n#SBATCH --hold"
command: [./show, 1.10, 007, 1e-3, no, ~, '', 'a  b', "it's \"x\"", '$(touch pwned)', '`id`', '*',
          "one\r\ntwo\n", '\n', '{other}', '${ranks}', é, END_OF_CONFIG]
env:
  TEXT: "$HOME; touch pwned\nEND_OF_CONFIG\n"
  SEEN: "{config_dir}/seen"
slurm:
  comment: "a \"b\" 'c' # $(touch pwned) \\ d\ntouch pwned"
END
    # shellcheck disable=SC2016 # that they stay text is the point
    printf '%s\0' $'$HOME; touch pwned\nEND_OF_CONFIG\n' 1.10 007 1e-3 no '~' '' 'a  b' "it's \"x\"" \
        '$(touch pwned)' '`id`' '*' $'one\r\ntwo\n' '\n' '{other}' '${ranks}' é END_OF_CONFIG >expected
}

assert_awkward_job_ran() {
    assertEquals "$(od -c expected)" "$(od -c seen)"
    assertEquals '' "$(find . -name pwned)"
    rm -f seen
}

# A program that notes each start, and on SIGUSR2 stops as unfinished. It finishes once go exists.
write_patient_program() {
    program patient <<END
trap 'echo warned; exit 75' USR2
echo "start \$RANKWISE_ATTEMPT"
echo >>"$PWD/started\$1.\$RANKWISE_ATTEMPT"
until [[ -e $PWD/go ]]; do sleep 0.05; done
END
}

# Slurm holds a requeued job back for two minutes. Within the same second it could not start.
release_when_requeued() {
    wait_until 60 cluster_is "$1" PENDING && scontrol update "jobid=$1" StartTime=now+1
}

# start_endless_solver [SBATCH OPTION]...: sets JOB. Its first attempt would never end. The second
# learns where to, once that is known.
start_endless_solver() {
    echo "nsteps=1e9 chk_int=${CHECKPOINT_STEPS:-500}" >length
    # shellcheck disable=SC2016 # read as the job runs
    program endless <<<'exec solver n_cell=8 dt=1e-9 restart=latest amrex.verbose=0 $(<length)'
    JOB=$(sbatch --parsable -n 2 "$@" "$ROOT/jobs/checkpoint.slurm" command=./endless)
    wait_until 60 compgen -G 'out/latest/chk*.h5' >/dev/null
}

assert_solver_goes_on_bit_identical() {
    local step
    wait_until 90 state_is out/latest unfinished
    step=$(printf '%s\n' out/latest/chk*.h5 | sed 's/.*chk0*//; s/.h5//' | sort -n | tail -n 1)
    ((step += 7))
    echo "nsteps=$step plot_int=$step" >length
    release_when_requeued "$JOB"
    cluster_wait
    assertEquals "$(cat slurm-*.out)" COMPLETED "$(cluster_state "$JOB")"
    assert_state out/latest '.state == "ok" and .attempts == 2'
    assertFalse 'it did not start over' '[ -e out/latest/plt00000 ]'
    RANKWISE_OUT=unbroken run solver n_cell=8 dt=1e-9 amrex.verbose=0 nsteps=$step plot_int=$step
    run compare-plotfiles --abs-tol 0 --rel-tol 0 {.,out/latest}/"$(printf plt%05d $step)"
    assert_status 0
}

# A step for studies: `note NAME [WORD]...` adds its words to ran, and fails while break-NAME exists.
write_note_program() {
    program note <<END
echo "\$*" >>"$PWD/ran"
[[ ! -e "$PWD/break-\$1" && ! -e "$PWD/break-\$1-\$2" ]] || { echo "Error: \$1 is broken" >&2; exit 3; }
END
}

# assert_runs STATUS 'LINE|LINE' [ARGUMENT]...: running job.yaml here adds just those lines to ran.
assert_runs() {
    : >ran
    run run-job --local job.yaml "${@:3}"
    assert_status "$1"
    assertEquals "$ERR" "$2" "$(sort ran | paste -sd '|')"
}
