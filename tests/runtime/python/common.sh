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

summary() {
    cat out/2*/summary.json
}

# assert_verdict PART...
assert_verdict() {
    local part text
    text=$(summary | jq -r '.text, .details[]')
    for part; do
        assert_has "$text" "$part"
    done
}
