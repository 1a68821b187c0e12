# shellcheck shell=bash
# Real runs that were recorded on an idle machine, for the checks that a busy one would upset.
# To record them again, run the test file with RECORD=1 and commit tests/data/recordings.

is_recording() {
    [[ ${RECORD-} ]]
}

# recording NAME COMMAND...: put the JSON profile of COMMAND's run in OUT, and its output in run.log.
# COMMAND has to leave its run in the folder `out`.
recording() {
    local archive=$ROOT/tests/data/recordings/$1.tar.gz
    if is_recording; then
        rm -rf out
        timeout -k 5 120 "${@:2}" 2>/dev/null >run.log </dev/null
        merge-profiles out >/dev/null # which stores the symbols
        cp run.log out/latest/
        (cd out/latest && tar --owner=0 --group=0 -czf "$archive" ./*.prof symbols.txt run.log)
    fi
    rm -rf recording
    mkdir recording
    tar -xzf "$archive" -C recording
    cp recording/run.log .
    run merge-profiles --format json recording
    assert_status 0
}
