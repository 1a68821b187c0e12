#!/usr/bin/env bash
# However a program was built, and whatever became of it since: the right line, or none.
source "$(dirname "$0")/../../support/common.sh"
source "$ROOT/tests/analysis/verdict/common.sh"

test_each_kind_of_build_gives_the_same_lines() {
    local flags
    for flags in -O0 '-no-pie -fno-pie' -gdwarf-4 '-gdwarf-5 -gz' -gsplit-dwarf \
        '-gdwarf-4 -gsplit-dwarf' -flto -Wl,--build-id=none; do
        # shellcheck disable=SC2086 # several flags
        build_halo halo $flags
        crash ./halo
        parse out/latest
        assert_halo_frames "$flags"
    done
}

test_clang_writes_no_address_table_and_needs_none() {
    HALO_CC=clang build_halo halo
    crash ./halo
    parse out
    assert_halo_frames
}

test_a_return_address_belongs_to_the_call_before_it() {
    build_halo halo -O0
    crash ./halo abort
    parse out
    assertEquals "update_halo:$(line_of ABORT) main:$(line_of MAIN)" "$FRAMES"
}

test_blanks_and_brackets_in_the_path() {
    mkdir 'my (new) +run' && cd 'my (new) +run' || return
    build_halo 'my halo+0x1'
    crash './my halo+0x1'
    AMREX_STYLE=Backtrace.0 './my halo+0x1'
    parse out
    assert_halo_frames ours
    parse Backtrace.0
    assert_halo_frames AMReX
    run parse-backtrace out
    assert_matches "$OUT" "> +$(line_of STORE) \| +\*nowhere = value;"
}

test_a_separate_debug_file_is_used_only_if_it_matches() {
    local flag
    for flag in -Wl,--build-id -Wl,--build-id=none; do
        build_halo halo "$flag"
        objcopy --only-keep-debug halo halo.debug
        objcopy --strip-all --add-gnu-debuglink=halo.debug halo
        crash ./halo
        parse out/latest
        assert_halo_frames "$flag"
        build_halo other -O0 "$flag"
        objcopy --only-keep-debug other halo.debug
        parse out/latest
        assert_no_lines
    done
}

test_without_its_split_file_no_line_goes_to_the_wrong_function() {
    build_halo halo -gsplit-dwarf
    rm ./*.dwo
    crash ./halo
    parse out
    assertEquals 'update_halo:null main:null' "$FRAMES"
    assert_has "$ERR" 'missing a .dwo file'
}

test_a_rebuilt_program_is_said_to_be_and_a_kept_copy_serves() {
    build_halo halo
    crash ./halo
    mv halo kept
    sed -i '1i\\n\n' halo.c
    build_halo halo
    parse out
    assert_no_lines
    assert_matches "$ERR" 'rebuilt since this run.*/halo'
    parse --exe kept out
    assert_halo_frames
    run parse-backtrace --exe kept out
    assert_lacks "$OUT" ' | '
    assert_has "$ERR" 'edited after the program was built'
}

test_a_newer_source_is_shown_unless_its_lines_have_moved() {
    local source
    build_halo halo.c.ex
    cp "$PROGRAMS/relax.f90" .
    gfortran -g relax.f90 -o relax.f90.ex
    for source in halo.c relax.f90; do
        crash "./$source.ex"
        touch -d '1 minute' "$source"
        run parse-backtrace out/latest
        assert_matches "$OUT" '> +[0-9]+ \| .*(STORE|RELAX)'
        sed -i 2p "$source" && touch -d '1 minute' "$source"
        run parse-backtrace out/latest
        assert_lacks "$OUT" ' | '
        assert_has "$ERR" 'edited after the program was built'
    done
}

test_with_no_build_id_a_newer_program_is_not_trusted() {
    build_halo halo
    AMREX_STYLE=Backtrace.0 ./halo
    touch -d '1 hour ago' Backtrace.0
    parse Backtrace.0
    assert_no_lines
    assert_has "$ERR" 'rebuilt since this run'
    parse --force Backtrace.0
    assert_halo_frames

    # One folder can hold the files of two builds.
    AMREX_STYLE=Backtrace.1 ./halo
    parse Backtrace.1 Backtrace.0
    assert_json "$OUT" "[.groups[] | [.ranks, .where.line]] == [[[0], null], [[1], $(line_of STORE)]]"
}

test_without_debug_information_come_symbols_and_then_offsets() {
    build_halo halo
    crash ./halo
    cp halo whole
    strip --strip-debug halo
    parse out
    assertEquals 'update_halo:null main:null' "$FRAMES"
    assert_matches "$ERR" 'stripped, or built without -g.*build with -g'
    strip halo
    run parse-backtrace out
    assert_matches "$OUT" 'SIGSEGV writing address 0x0 \(rank 0, in halo\+0x[0-9a-f]+'
    parse whole out/latest/Backtrace.0
    assert_halo_frames
}

test_a_collected_run_is_readable_without_its_program_or_sources() {
    build_halo halo
    crash ./halo
    collect-job --quiet out
    mv "$(realpath out/latest)" laptop
    rm halo halo.c
    parse laptop
    assert_halo_frames
    assertEquals '' "$ERR"
    run collect-job laptop
    assert_has "$OUT" "in store at halo.c:$(line_of STORE)"
    assert_has "$OUT" '*nowhere = value;'
}

test_the_network_client_is_not_even_loaded() {
    build_halo halo -s
    crash ./halo
    LD_DEBUG=files run parse-backtrace --full out
    assert_status 0
    assert_has "$ERR" libdw
    assert_lacks "$ERR" debuginfod
}

run_tests "$@"
