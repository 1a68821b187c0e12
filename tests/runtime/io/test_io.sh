#!/usr/bin/env bash
# File I/O. The bytes counted are checked against the sizes of the files.
# shellcheck source=../mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"

# trace COMMAND...: profile it, with no MPI.
trace() {
    rm -rf out
    run profile-ranks "$@"
    read_records
}

expect_paths() {
    expect '[.[0].file[].path] | unique' "$(printf '%s\n' "${@/#/$(pwd -P)/}" | jq -Rnc '[inputs]')"
}

expect_whole_file() {
    local size
    size=$(stat -c %s "$1")
    expect ".[0] | [file(\"$1\"; .opens), file(\"$1\"; .written.bytes), file(\"$1\"; .read.bytes)]" \
        "[2,$size,$size]"
}

# The flags change which of libc's names a program calls.
FLAVOURS=(-O0 "-O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64")

test_posix() {
    local flags
    for flags in "${FLAVOURS[@]}"; do
        rm -f ./*.bin
        # shellcheck disable=SC2086 # several flags
        cc -w $flags "$PROGRAMS/posix.c" -o app
        trace ./app
        assert_status 0
        expect_paths copy.bin posix.bin reused.bin
        expect '.[0].file[0] | [.opens, .busy, .written.bytes, .written.sizes, .written.buffered]' \
            '[3,0,1049215,[1,1,1,0,0,1,0,0],0]'
        expect '.[0].file[0] | [.read.calls, .read.bytes, .written.time_s > 0]' '[4,600,true]'
        expect '.[0] | [file("copy.bin", "reused.bin"; .written.bytes)]' '[70,7]'
    done
}

test_stdio() {
    local flags
    for flags in "${FLAVOURS[@]}"; do
        # shellcheck disable=SC2086 # several flags
        cc -w $flags "$PROGRAMS/stdio.c" -o app
        trace ./app
        assert_status 0
        expect_paths stdio.txt
        expect_whole_file stdio.txt
        expect '.[0].file[0].written | [.calls, .buffered]' '[5005,5005]'
    done
}

test_cpp_streams() {
    c++ "$PROGRAMS/streams.cpp" -o app
    trace ./app
    expect_whole_file streams.txt
}

test_fortran_units() {
    gfortran "$PROGRAMS/units.f90" -o app
    trace ./app
    expect_whole_file units.bin
    expect '.[0] | file("units.txt"; .written.bytes)' "$(stat -c %s units.txt)"
}

test_threads_on_one_file_give_exact_totals() {
    cc -pthread "$PROGRAMS/crowd.c" -o app
    trace ./app threads
    expect '.[0] | [file("shared.txt"; .written.calls), file("shared.txt"; .written.bytes)]' \
        '[160000,1600000]'
}

test_files_past_the_limit_are_counted_together() {
    cc -pthread "$PROGRAMS/crowd.c" -o app
    trace ./app files
    expect '.[0].file | [(map(.written.bytes) | add), (map(.opens) | add), .[-1].path]' '[15000,5000,""]'
}

test_a_write_in_progress_shows() {
    cc -pthread "$PROGRAMS/crowd.c" -o app
    trace ./app cut
    expect '.[0] | [file("cut.bin"; .busy), file("cut.bin"; .written.calls)]' '[1,0]'
}

test_calls_from_a_constructor_pass_through() {
    cc -shared -fPIC "$PROGRAMS/early.c" -o early.so
    echo 'int main(void) { return 0; }' | cc -x c - -x none -Wl,--no-as-needed "$PWD/early.so" -o app
    trace ./app
    assert_status 0
    assertEquals $'early\nlate' "$(<early.txt)"
    expect '.[0] | file("early.txt"; .written.bytes)' 5
}

# row NAME FILTER: FILTER of that file's row in the merged profile.
row() {
    merge-profiles --format json out | jq -c --arg name "/$1" ".io[] | select(.path | endswith(\$name)) | $2"
}

test_patterns_lines_and_renames() {
    SOURCE=$PROGRAMS/patterns.c
    cc -w -g "$SOURCE" -o app
    trace ./app
    assert_status 0
    local place='"\(.where.file | sub(".*/"; "")):\(.where.line)"'
    assertEquals "[\"sequential\",1,$(site 'straight on')]" "$(row straight "[.pattern, .flushes, $place]")"
    assertEquals "[\"strided\",100,$(site 'in strides')]" "$(row strided "[.pattern, .seeks, $place]")"
    assertEquals '"scattered"' "$(row scattered .pattern)"
    assertEquals '"strided"' "$(row stream .pattern)"
    assertEquals true "$(row straight '.bytes_per_s * .time_s.max | . > 99999 and . < 100001')"
    assertEquals '[1000,1]' "$(row kept/first '[.bytes_written, .renames]')"
    assertEquals '[2000,2]' "$(row last '[.bytes_written, .renames]')"
    assertEquals '' "$(row state.tmp .)"
}

test_the_line_is_found_through_mpi_io() {
    use_mpi openmpi
    build columns.c
    record 2 ./app
    assertEquals "[\"strided\",$(site 'one row' | tr -dc 0-9)]" "$(row matrix '[.pattern, .where.line]')"
    expect 'map(file("matrix"; .independent_s > 0))' '[true,true]'
}

run_tests "$@"
