#!/usr/bin/env bash
# device=gpu without a GPU: the CUDA source runs on the CPU, in tests/solver/emulator/.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
GPU_SOLVER=$BUILD/tests/solver/emulated/solver
# shellcheck source=gpu_cases.sh
source "$(dirname "$0")/gpu_cases.sh"

test_an_aware_mpi_is_given_the_gpus_memory() {
    EMULATED_AWARE_MPI=1 same_as_cpu 2 n_cell='30 20 16' amrex.use_gpu_aware_mpi=1
    on_gpu 2 n_cell='30 20 16' amrex.use_gpu_aware_mpi=1
    assertNotEquals 'an MPI that cannot reach that memory' 0 "$STATUS"
}

test_ranks_take_the_nodes_gpus_in_turn() {
    EMULATED_GPUS=2 on_gpu 3 n_cell=8 nsteps=0
    assert_matches "$OUT" 'Rank 0 on [^ ]+ has GPU 0, emulated.Rank 1 on [^ ]+ has GPU 1, emulated.Rank 2 on [^ ]+ has GPU 0'
    assert_has "$OUT" '3 ranks on 2 GPUs'
    assert_has "$ERR" 'ranks share a GPU'
    on_gpu 1 n_cell=8 nsteps=0 amrex.verbose=0
    assert_lacks "$OUT" GPU
}

test_trouble_on_one_ranks_gpu_stops_all_ranks() {
    local trouble problem=("$GPU_SOLVER" device=gpu n_cell=16 plot_int=10)
    for trouble in 'EMULATED_GPUS=0|no GPU is visible' 'EMULATED_BYTES=1000|of GPU memory' \
        'EMULATED_FAULT=3|running the kernels: an illegal memory access'; do
        run mpiexec -n 1 "${problem[@]}" : -n 1 env "${trouble%|*}" "${problem[@]}"
        assert_status 1
        assert_matches "$ERR" "device=gpu: rank 1 .*${trouble#*|}"
        assertFalse 'no wrong result is written' '[ -e plt00010 ]'
    done
}

test_without_a_gpu_it_says_what_is_missing() {
    export CUDA_VISIBLE_DEVICES=
    run solver device=gpu
    assert_status 1
    assert_matches "$ERR" "built without CUDA; build it with 'make CUDA=1'|no NVIDIA driver|no GPU"
    if command -v nvcc >/dev/null; then
        run "$BUILD/tests/solver/cuda/solver" device=gpu
        assert_status 1
        assert_matches "$ERR" 'device=gpu: rank 0 on .*(no NVIDIA driver|no GPU is visible)'
    fi
    unset CUDA_VISIBLE_DEVICES
}

run_tests "$@"
