#!/usr/bin/env bash
source "$(dirname "$0")/../../support/common.sh"
source "$ROOT/tests/analysis/verdict/common.sh"

# as_rank RANK TIME_NS: out/latest's Backtrace.0, as if that rank had written it then.
as_rank() {
    sed "s/^rank: .*/rank: $1/; s/^ranks: .*/ranks: 8/; s/^time_ns: .*/time_ns: $2/" \
        out/latest/Backtrace.0 >"many/Backtrace.$1"
}

test_identical_stacks_are_printed_once_and_the_first_failure_leads() {
    local rank later=$(($(date +%s) + 100))000000000
    build_halo halo
    mkdir many
    crash ./halo
    for rank in 0 1 2 5; do as_rank "$rank" $((later + 9)); done
    crash ./halo abort
    as_rank 6 $((later + 2))
    as_rank 4 $((later + 3))
    parse many
    assert_json "$OUT" '[.groups[].ranks] == [[4, 6], [0, 1, 2, 5]]'
    assert_json "$OUT" '.groups[1].frames[0] | (.file | endswith("/halo.c")) and (.module | endswith("/halo"))'
    run parse-backtrace many/Backtrace.*
    assert_matches "$OUT" "^SIGABRT .*rank 6, .*halo.c:$(line_of ABORT).*rank 6 crashed first in update_halo"
    assert_has "$OUT" 'ranks 0-2,5: SIGSEGV'
    assertEquals 1 "$(grep -c ' store at ' <<<"$OUT")"
}

test_of_several_runs_the_newest_is_read() {
    build_halo halo
    crash --run old ./halo abort
    crash --run new ./halo
    parse out
    assert_halo_frames
    assert_matches "$ERR" 'newest, new .*--run'
    parse out/{new,old}/Backtrace.*
    assert_json "$OUT" '.groups | length == 1'
    assert_halo_frames
    run parse-backtrace --run old out
    assert_has "$OUT" SIGABRT
    run parse-backtrace --run other out
    assert_status 1
}

test_amrex_files_resolve_in_each_form_that_glibc_writes() {
    local flags
    for flags in -pie -rdynamic '-no-pie -fno-pie' '-no-pie -fno-pie -rdynamic'; do
        # shellcheck disable=SC2086 # several flags
        build_halo halo $flags
        AMREX_STYLE=Backtrace.3.1 ./halo
        mv halo main3d.ex
        parse main3d.ex Backtrace.3.1
        assert_halo_frames "$flags"
        assert_json "$OUT" '.groups[0] | .ranks == [3] and .frames[0].function == "store"'
    done
    build_halo halo -O0
    AMREX_STYLE=Backtrace.0 ./halo abort
    mkdir elsewhere && cd elsewhere && parse ../Backtrace.0
    assertEquals "update_halo:$(line_of ABORT) main:$(line_of MAIN)" "$FRAMES"
}

test_without_the_program_amrexs_own_lines_are_used() {
    parse "$SAMPLES/amrex_fpe_elfutils"
    assert_matches "$FRAMES" '^demo::limiter:15 demo::update_cell<double>:21 '
    assert_json "$OUT" '.groups[0].zones == "main() > REG::TimeLoop > evolve > demo::advance()"'
    assert_has "$ERR" 'one statement after'
    run parse-backtrace "$SAMPLES/amrex_abort_binutils"
    assert_matches "$OUT" '^negative density in cell \(3,2,1\) \(rank 0, .*crash.cpp:23\)'
    run parse-backtrace "$SAMPLES/amrex_thread_unresolved/Backtrace.0.1"
    assert_has "$OUT" 'rank 0 crashed in main3d.ex+0x5a22, on thread 1'
}

test_ucxs_trace_in_a_real_log() {
    local where
    where=null_write:$(line_of 'FAULT null_write' "$ROOT/tests/analysis/zoo/programs/faults.c")
    "${MPICH_MPICC:-mpicc.mpich}" -g -O2 -fopenmp "$ROOT/tests/analysis/zoo/programs/faults.c" -o faults -lm
    "${MPICH_MPIEXEC:-mpiexec.mpich}" -prepend-rank -n 2 ./faults null_write 1 >job.log 2>&1
    assert_has "$(<job.log)" '==== backtrace (tid:'
    parse job.log
    assert_matches "$FRAMES" "^$where main:"
    assert_json "$OUT" '[.groups[] | .ranks, .cause] == [[1], "SIGSEGV at address 0x0"]'
}

test_ucxs_own_lines_are_used_and_the_trace_that_follows_is_the_same_crash() {
    parse "$ROOT/tests/data/backtraces/ucx_named_frames.txt"
    assert_json "$OUT" '[.groups[] | .ranks, .unknown_ranks, .cause] == [[366], 0, "SIGSEGV at address 0x18"]'
    assert_json "$OUT" '.groups[0] | .frames[0].function == "ucp_tag_send_nbx" and .where.line == 42'
}

test_open_mpis_trace_in_a_real_log() {
    local -x UCX_HANDLE_ERRORS=none UCX_ERROR_SIGNALS=
    local where
    where=null_write:$(line_of 'FAULT null_write' "$ROOT/tests/analysis/zoo/programs/faults.c")
    mpirun -n 2 "$ZOO/O2/c" null_write 1 >plain.log 2>&1
    mpirun -n 2 --tag-output "$ZOO/O2/c" null_write 1 >tagged.log 2>&1
    parse plain.log
    assert_matches "$FRAMES" "^$where main:"
    assert_json "$OUT" '[.groups[].ranks] == [[1]]'
    parse - <tagged.log
    assert_matches "$FRAMES" "^$where main:"
    assert_json "$OUT" '[.groups[].ranks] == [[1]]'
}

test_gfortrans_trace_in_a_real_log() {
    cp "$PROGRAMS/relax.f90" .
    gfortran -g relax.f90 -o lines
    gfortran relax.f90 -o names
    (./lines || true) 2>lines.log
    (./names || true) 2>names.log
    parse lines.log
    assert_matches "$FRAMES" "^relax:$(line_of RELAX relax.f90) "
    (profile-ranks --no-collect ./lines || true) 2>profiled.log
    parse profiled.log
    assert_json "$OUT" '.groups[0].frames[0].function == "relax"'
    assert_matches "$FRAMES" "^relax:$(line_of RELAX relax.f90) "
    parse names.log
    assert_has "$ERR" 'give the program with --exe'
    parse ./names names.log
    assert_matches "$FRAMES" '^relax:null '
}

test_a_file_as_people_save_it_reads_like_a_clean_one() {
    local file clean
    build_halo halo
    crash ./halo
    for file in out/latest/Backtrace.0 "$SAMPLES"/{gfortran_segv,openmpi_segv_one_rank}.txt; do
        clean=$(parse-backtrace - <"$file" 2>&1)
        (printf '\xef\xbb\xbf' && sed 's/$/ \r\n\r/' "$file") >windows
        sed 's/.*/\x1b[1;31m&\x1b[0m/; 1s/^/50%\r/' "$file" >terminal
        assertEquals "$clean" "$(parse-backtrace terminal 2>&1)"
        sed 's/ /\xc2\xa0/g' "$file" >pasted
        assertEquals "$clean" "$(parse-backtrace pasted 2>&1)"
        iconv -t UTF-16 "$file" >wide
        assertEquals "$clean" "$(parse-backtrace windows 2>&1)"
        assertEquals "$clean" "$(parse-backtrace wide 2>&1)"
    done
}

test_a_trace_is_found_in_a_long_and_dirty_log() {
    {
        head -c 3000000 /dev/zero | tr '\0' x
        printf '\n\0\1 0: [0x\n' && seq 100000
        cat "$SAMPLES/gfortran_bounds.txt"
    } >job.log
    run parse-backtrace job.log
    assert_has "$OUT" "above upper bound of 8 (rank unknown, heat.f90:8)"
}

test_a_file_cut_short_gives_what_it_has() {
    build_halo halo
    crash ./halo
    sed '/^#1 /q' out/latest/Backtrace.0 >Backtrace.0
    parse Backtrace.0
    assert_halo_frames
    assert_has "$ERR" 'cut short'
}

test_bad_input_is_named() {
    echo 'step 1 done' >quiet.log
    run parse-backtrace quiet.log
    assert_status 1
    assert_has "$ERR" 'no backtrace in quiet.log'
    run parse-backtrace absent "$SAMPLES/gfortran_segv.txt"
    assert_status 1
    assert_has "$ERR" 'absent: No such file'
    assert_has "$OUT" 'heat.f90:6'
    run parse-backtrace --exe quiet.log "$SAMPLES/gfortran_segv.txt"
    assert_status 1
    assert_has "$ERR" 'quiet.log: '
    echo 'Rankwise backtrace 2' >Backtrace.0
    run parse-backtrace Backtrace.0
    assert_has "$ERR" 'newer release'
    run parse-backtrace "$ZOO/O0/c"
    assert_status 2
}

run_tests "$@"
