#!/usr/bin/env bash
# Every check that needs a GPU, for `make test-gpu`. Most are the cases that the emulator and the
# double pass too. Ranks may share one GPU.
# shellcheck source=../../solver/common.sh
source "$(dirname "$0")/../../solver/common.sh"
GPU_SOLVER=solver
GPU_PROGRAM=$BUILD/tests/runtime/gpu/real/gpu_program
# shellcheck source=../../solver/gpu_cases.sh
source "$ROOT/tests/solver/gpu_cases.sh"
# shellcheck source=cases.sh
source "$(dirname "$0")/cases.sh"

has() {
    command -v "$1" >/dev/null || skip "there is no $1"
}

test_the_tools_and_mpi_work_on_this_machine() {
    run profile-ranks -n 2 solver
    assert_status 0
    assert_json "$(cat out/latest/summary.json)" '.outcome == "ok" and .ranks_recorded == 2'
}

test_gpu_gives_the_cpus_bits_on_a_large_grid() {
    same_as_cpu '1 2' n_cell='300 260 280' bc_lo='periodic fixed periodic' bc_hi='periodic insulated periodic'
}

test_gpu_gives_the_cpus_bits_through_an_aware_mpi() {
    [[ ${GPU_AWARE_MPI-} ]] || skip 'set GPU_AWARE_MPI=1 if this MPI is CUDA-aware' || return 0
    unset OMPI_MCA_pml OMPI_MCA_btl
    same_as_cpu 2 n_cell='90 80 70' amrex.use_gpu_aware_mpi=1
}

test_the_solvers_kernels_pass_compute_sanitizer() {
    has compute-sanitizer || return 0
    local tool
    for tool in memcheck racecheck synccheck; do
        run compute-sanitizer --tool $tool --error-exitcode 9 --report-api-errors no \
            solver device=gpu n_cell='70 40 12' nsteps=5 bc_lo='fixed periodic periodic' \
            bc_hi='fixed periodic periodic'
        assert_status 0
    done
}

test_nvml_and_cupti_agree_on_a_gpu_that_is_idle() {
    run profile-ranks --gpu -n 1 "$GPU_PROGRAM" sleep 7
    merged
    assert_json "$PROFILE" '.gpu_devices[] | select(.work_s > 0) |
        .number >= 0 and .peak_memory_bytes > 33554432 and .busy < 0.15'
    assert_json "$PROFILE" 'any(.findings[]; .kind == "gpu_idle")'
}

test_compute_sanitizer_names_the_bad_write() {
    has compute-sanitizer || return 0
    run debug-ranks --tool compute-sanitizer --ranks 1 -n 2 "$GPU_PROGRAM" overrun
    assertNotEquals 0 "$STATUS"
    assert_verdict failed 'bad write' '^Invalid __global__ write of size 1 .*in kernel overrun'
}

test_cuda_gdb_names_the_bad_write() {
    has cuda-gdb || return 0
    run debug-ranks --debugger cuda-gdb --ranks 1 -n 2 "$GPU_PROGRAM" overrun
    assert_verdict crashed 'bad write' 'in kernel overrun'
}

run_tests "$@"
