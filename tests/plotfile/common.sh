# shellcheck shell=bash
# What the plotfile tests share.

# shellcheck source=../support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"

SAMPLES=$ROOT/tests/data/plotfiles
PYTHON=${PYTHON:-/usr/bin/python3}
PATH=$BUILD/tests/plotfile:$PATH
export SAMPLES PYTHONPATH=$ROOT/tests/plotfile/programs:$ROOT/tests/support PYTHONDONTWRITEBYTECODE=1

# in_python: run the Python on stdin, with programs/plotfiles.py at hand, and fail if it does.
in_python() {
    run "$PYTHON" -c "from plotfiles import *
$(cat)"
    assert_status 0
}

# take NAME: a copy of that sample, as ./plt.
take() {
    rm -rf plt && cp -r "$SAMPLES/$1" plt && chmod -R u+w plt
}

assert_only() {
    assertEquals "files left" "$*" "$(find . -mindepth 1 -maxdepth 1 -printf '%P\n' | LC_ALL=C sort | xargs)"
}
