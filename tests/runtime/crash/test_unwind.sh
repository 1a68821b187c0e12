#!/usr/bin/env bash
# The unwinder against gdb's, on the same process.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# gdb's frames in $OUT, as the file name and the last three hex digits, which loading leaves alone.
gdbs_frames() {
    local address low high path
    local -a mappings
    mapfile -t mappings < <(awk '/^ *0x.* r-xp/ { print $1, $2, $NF }' <<<"$OUT")
    while read -r _ address; do
        for mapping in "${mappings[@]}"; do
            read -r low high path <<<"$mapping"
            if ((low <= address && address < high)); then
                printf '%s %03x\n' "${path##*/}" $((address & 0xfff))
            fi
        done
    done < <(grep '^frame ' <<<"$OUT")
}

# same_as_gdb PROGRAM [ARG]...
same_as_gdb() {
    rm -rf out
    run gdb -nx -batch -x "$ROOT/tests/runtime/crash/frames.gdb" --args "$@"
    local ours
    ours=$(sed -nE 's|^#[0-9]+ (.*/)?(.*)\+0x.*(...)$|\2 \3|p' out/latest/Backtrace.*)
    assertTrue "too few frames: $ours" "(($(wc -l <<<"$ours") > 12))"
    assertEquals "$*" "$(gdbs_frames)" "$ours"
}

build_linked() {
    build "$1" shapes.c -Wl,--no-as-needed "$RUNTIME" "-Wl,-rpath,$BUILD/lib" "${@:2}"
}

test_gcc_unoptimised() {
    build_linked shapes -O0 -no-pie
    same_as_gdb "$SUITE/shapes" libc
}

test_gcc_optimised_and_stripped() {
    build_linked shapes -O2 -fomit-frame-pointer -s
    same_as_gdb "$SUITE/shapes" abort thread
    same_as_gdb "$SUITE/shapes" vdso
}

test_clang() {
    COMPILER=clang build_linked shapes -O2
    same_as_gdb "$SUITE/shapes" own thread
}

test_code_with_no_tables_is_crossed_by_searching_the_stack() {
    build bare.so library.c -O2 -shared -fPIC -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
    build other.so library.c -O2 -shared -fPIC -DFRAME=1
    build faults faults.c -O2 -fopenmp
    recorded "$SUITE/faults" library "$SUITE/other.so" "$SUITE/bare.so"
    assert_matches "$(frames)" $'^store[^\n]*\nin_library[^\n]*\nmain '
    assert_whole
}

run_tests "$@"
