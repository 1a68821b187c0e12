# shellcheck shell=bash
# What the tests of run-job share.

# shellcheck source=../lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/common.sh"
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
