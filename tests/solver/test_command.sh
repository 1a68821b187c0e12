#!/usr/bin/env bash
# The solver as a command: its inputs, its files, its tables and its debugging keys.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_no_arguments_solve_a_small_problem() {
    solve 1
    assert_has "$OUT" "Finished at step 10"
    assertEquals out "$(ls)"
}

test_yaml_inputs_and_arguments_agree() {
    printf '%s\n' 'ranks: 4' 'solver:' '  n_cell: [12, 10]' '  nsteps: 9' '  plot_int: 3' \
        '  prob_lo: [-1, 0]' '  amrex:' '    verbose: 0' >job.yaml
    solve 1 job.yaml plot_file=yaml nsteps=3
    assert_lacks "$OUT" Advanced
    assertFalse "an override wins" '[ -e yaml00006 ]'
    printf '\357\273\277n_cell = 12 10\r\nprob_lo = -1 0 # low\r\nplot_int = 3\r\n' >inputs
    solve 1 inputs plot_file=inputs
    solve 1 n_cell = 12 10 prob_lo= -1 0 plot_int=3
    assert_same_bits yaml00003 inputs00003
    assert_same_bits yaml00003 plt00003
}

test_a_mistake_is_reported_once_with_its_line() {
    printf 'n_cell = 8\nplot_itn = 5\n' >inputs
    run mpiexec -n 2 solver inputs
    assert_status 1
    assert_matches "$ERR" 'inputs:2: .*plot_itn.*plot_int'
    assertEquals 1 "$(grep -c plot_itn <<<"$ERR")"
    refused missing.inputs missing.inputs
}

test_output_with_nowhere_to_go_is_refused_at_the_start() {
    touch file
    refused file nsteps=1e12 chk_int=1e11 chk_file=file/chk
    refused "for its cells" n_cell=90000
}

test_plotfiles_are_bounded_and_never_overwritten() {
    solve 4 n_cell=16 max_grid_size=4 nsteps=0 plot_int=1 plot_nfiles=3
    assertEquals 3 "$(find plt00000 -name 'Cell_D_*' | wc -l)"
    cp -r plt00000 first
    solve 1 n_cell=8 nsteps=0 plot_int=1
    assert_same_bits first plt00000.old.1
}

test_says_when_threads_share_a_core() {
    OMP_NUM_THREADS=2 run mpiexec -n 1 --bind-to hwthread solver
    assert_has "$ERR" "2 threads have only 1 core"
}

test_a_job_gets_its_files_in_its_folder() {
    RANKWISE_RUN_DIR=$PWD/run solve 1 n_cell=8 plot_int=10
    assertTrue '[ -e run/plt00010/Header ]'
}

test_starts_from_a_plotfile() {
    solve 3 "init_file=$DATA/plt01000" nsteps=0 plot_int=1
    run inspect-plotfile --format json plt00000
    assert_json "$OUT" '.time == 0'
    run compare-plotfiles "$DATA/plt01000" plt00000
    assert_status 0
    refused "has 32 cells along x, not 64" "init_file=$DATA/plt01000" n_cell=64
    refused phi "init_file=$DATA/plt01000" init_variable=psi
}

test_goes_on_from_its_own_plotfile() {
    local problem=(bc_lo=fixed bc_hi=insulated nsteps=20 plot_int=10 plot_nfiles=1)
    solve 1 "${problem[@]}" n_cell='30 17' prob_lo=-0.3 prob_hi='0.7 2'
    solve 2 "${problem[@]}" restart=plt00010 plot_file=again
    assert_same_bits plt00020 again00020
}

test_ends_with_the_tables_that_merge_profiles_prints() {
    solve 2 nsteps=20 plot_int=10
    assert_matches "$OUT" 'NCalls +Excl. Min +Excl. Avg +Excl. Max +Max %.*Incl. Min'
    assert_matches "$OUT" 'write plotfile +3 '
    run merge-profiles --format json out
    assert_json "$OUT" '.ranks == 2 and any(.zones[]; .name == "write plotfile" and .calls == 6)'
}

test_the_tables_can_be_sent_elsewhere() {
    solve 1 tiny_profiler.enabled=0
    assert_lacks "$OUT" NCalls
    solve 1 tiny_profiler.output_file=times
    assert_lacks "$OUT" NCalls
    assertEquals 2 "$(grep -c NCalls times)"
    solve 1 tiny_profiler.output_file=missing/times
    assert_has "$ERR" missing/times
    assert_has "$OUT" NCalls
}

test_a_healthy_run_is_clean_under_every_trap() {
    local traps=(amrex.fpe_trap_{invalid,zero,overflow}"=1" amrex.init_snan=1 plot_int=10)
    OMP_NUM_THREADS=2 solve 2 "${traps[@]}" n_cell=37 bc_lo='fixed periodic insulated' \
        bc_hi='fixed periodic fixed' chk_int=5
    solve 1 "${traps[@]}" restart=chk00005.h5
    solve 1 "${traps[@]}" init_file=plt00010 nsteps=0
}

# A hot spot in the last thread's patch, which overflows within a few steps.
BLOW_UP=(n_cell=64 init_amplitude=1e305 init_center=0.75 init_width=0.02 dt=1e-3 allow_unstable_dt=1 nsteps=8)

test_an_overflow_traps_in_any_thread() {
    solve 1 "${BLOW_UP[@]}"
    OMP_NUM_THREADS=2 run solver "${BLOW_UP[@]}" amrex.fpe_trap_overflow=1 2>/dev/null
    assert_status 136
    run parse-backtrace out/latest/Backtrace.0.*
    assert_has "$OUT" step_block
    run solver "${BLOW_UP[@]}" amrex.fpe_trap_invalid=1 2>/dev/null
    assert_status 136
}

test_signal_handling_can_be_left_to_a_debugger() {
    run solver "${BLOW_UP[@]}" amrex.fpe_trap_overflow=1 amrex.signal_handling=0 2>/dev/null
    assert_status 136
    assertEquals "" "$(find . -name 'Backtrace*')"
}

test_throw_exception_stops_a_debugger_at_the_failure() {
    run gdb -nx -batch -ex run -ex backtrace --args solver n_cell=90000 amrex.throw_exception=1
    assert_matches "$OUT" 'SIGABRT.*rankwise_abort.*field_create'
}

# Solvers side by side would share the folder, and remove it from under each other.
test_without_a_launcher_it_needs_no_session_folder() {
    touch file
    OMPI_MCA_orte_tmpdir_base=$PWD/file/below solve 1 n_cell=8 nsteps=1
    assert_has "$OUT" 'Finished at step 1'
}

run_tests "$@"
