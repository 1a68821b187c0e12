#!/usr/bin/env bash
# The runtime under the loaders of older glibcs, from conda's sysroot_linux-64 in $SYSROOTS.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# build_for NAME: ./app as a container with that glibc would have it.
build_for() {
    local root=$SYSROOTS/$1/x86_64-conda-linux-gnu/sysroot
    cc -g -D_GNU_SOURCE -pthread --sysroot="$root" -B"$root/usr/lib64" -L"$root/usr/lib64" \
        -L"$root/lib64" "$PROGRAMS/old_glibc.c" -o app -ldl \
        "-Wl,--dynamic-linker=$root/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,$root/lib64" ||
        fail "cannot build for $1"
}

test_a_program_is_recorded_on_2_28() {
    build_for sysroot228
    run profile-ranks ./app
    assert_status 0
    assert_has "$OUT" 'glibc 2.28, with copy_file_range'
    read_records
    expect '.[0] | file("result.txt"; .written.bytes)' 5
    run merge-profiles --show lines out
    assert_has "$OUT" old_glibc.c
}

test_a_crash_has_its_line_on_2_28() {
    build_for sysroot228
    SOURCE=$PROGRAMS/old_glibc.c
    run profile-ranks ./app crash
    assert_status 139
    assert_has "$OUT$ERR" "$(site 'the crash' | tr -d '"')"
}

test_a_program_runs_on_as_it_would_on_2_17() {
    local library
    build_for sysroot217
    for library in "$LIBRARY" "$BUILD/lib/librankwise.so"; do
        run env LD_PRELOAD="$library" ./app
        assert_status 0
        assertEquals 'glibc 2.17, without copy_file_range' "$OUT$ERR"
    done
    run profile-ranks ./app
    assert_status 0
    assert_has "$OUT" 'glibc 2.17, without copy_file_range'
    assert_has "$ERR" 'glibc is older than 2.28'
    assertEquals 'done' "$(<result.txt)"
}

run_tests "$@"
