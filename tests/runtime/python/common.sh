# shellcheck shell=bash
# What the tests of Python programs share. PYTHON names the interpreter.

# shellcheck source=../../support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/common.sh"
PROGRAMS=$ROOT/tests/runtime/python/programs
: "${PYTHON:=/usr/bin/python3}"
export PYTHONDONTWRITEBYTECODE=1

# line_of FILE MARK: "FILE:LINE"
line_of() {
    echo "$1:$(grep -n "@$2\$" "$PROGRAMS/$1" | cut -d: -f1)"
}

config() {
    "$PYTHON" -c "import sysconfig; print(sysconfig.get_config_var('$1'))"
}

summary() {
    cat out/2*/summary.json
}

# The functions of the first stack in the verdict, innermost first.
first_stack() {
    summary | jq -r '.stacks[0].frames | map(.function) | join(";")'
}

stack_matches() {
    run pause-ranks --full "${@:2}"
    [[ $OUT =~ $1 ]]
}

# await_stack PATTERN ARGUMENT...: until pause-ranks, with those arguments, shows it in OUT.
await_stack() {
    wait_until 60 stack_matches "$@" || fail "no match for '$1' in: $OUT $ERR"
}

# assert_verdict PART...
assert_verdict() {
    local part text
    text=$(summary | jq -r '.text, .details[]')
    for part; do
        assert_has "$text" "$part"
    done
}
