#!/usr/bin/env bash
# The crash handler and the sampler on aarch64, under qemu-user. `make test-aarch64` runs it.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
COMPILER=aarch64-linux-gnu-gcc

addr2line() {
    aarch64-linux-gnu-addr2line "$@"
}

# emulated SOURCE FLAGS [ARG]...
emulated() {
    local lib=$BUILD/aarch64/lib flags
    read -ra flags <<<"$2"
    build program "$1" "${flags[@]}" -Wl,--no-as-needed "$lib/librankwise.so.0" "-Wl,-rpath,$lib"
    rm -rf out
    run qemu-aarch64 -L /usr/aarch64-linux-gnu "$SUITE/program" "${@:3}" 2>/dev/null
    TRACE=$(grep -v ' /usr/aarch64' out/latest/Backtrace.* 2>/dev/null)
}

test_every_shape_of_frame() {
    for flags in -O0 '-O2 -fomit-frame-pointer' '-O2 -mbranch-protection=standard'; do
        emulated shapes.c "$flags" libc thread
        assert_status 139
        assertEquals "$TRACE" 'innermost compare through_libc realigned large handle branching branching run' \
            "$(frames | cut -d' ' -f1 | paste -sd' ')"
        assert_whole
    done
}

test_faults() {
    for mode in write call assert; do
        emulated faults.c '-O2 -fopenmp' $mode
        assert_fails_at faults.c $mode
        assert_whole
    done
    emulated faults.c '-O2 -fopenmp' c11
    assert_matches "$TRACE" 'stack overflow.*repeat: last 2 frames'
}

run_tests "$@"
