#!/usr/bin/env bash
# Recording GPUs without one: a real CUDA program runs on the double that double.h describes.
# shellcheck source=../../support/common.sh
source "$(dirname "$0")/../../support/common.sh"
HERE=$BUILD/tests/runtime/gpu
GPU_PROGRAM=$HERE/gpu_program
# shellcheck source=cases.sh
source "$(dirname "$0")/cases.sh"

# The tree that `make CUDA=1` would give. A command finds its parts from its own real path.
suite_setup() {
    mkdir -p tree/{bin,lib}
    ln -s "$ROOT"/bin/* tree/bin
    cp --remove-destination "$ROOT"/bin/{profile,debug}-ranks tree/bin
    ln -s "$BUILD"/lib/* tree/lib
    ln -sf "$HERE/librankwise-gpu.so" tree/lib
    ln -s "$BUILD"/{share,libexec} tree
    PATH=$SUITE/tree/bin:$PATH
    export LD_LIBRARY_PATH=$HERE/double
    unset CUDA_VISIBLE_DEVICES
}

findings() {
    merged
    jq -r '.findings[] | select(.kind | startswith("gpu")) | "\(.kind): \(.text)"' <<<"$PROFILE"
}

test_nothing_of_cudas_is_loaded_without_the_option() {
    LD_DEBUG=files run profile-ranks -n 1 --no-collect "$GPU_PROGRAM" steps
    assert_status 0
    assertEquals '' "$(grep -E 'librankwise-gpu|libnvidia-ml' <<<"$ERR")"
    merged
    assert_json "$PROFILE" '.gpu == [] and .gpu_devices == []'
}

test_a_job_is_the_same_with_and_without_it() {
    local mode plain
    for mode in steps overrun; do
        run mpiexec -n 1 "$GPU_PROGRAM" $mode
        plain="$STATUS $OUT"
        run mpiexec -n 1 profile-ranks --gpu --no-collect "$GPU_PROGRAM" $mode
        assertEquals "$plain" "$STATUS $OUT"
    done
    rm -r out
    RANKWISE_OFF=gpu run profile-ranks --gpu -n 1 --no-collect "$GPU_PROGRAM" steps
    merged
    assert_json "$PROFILE" '.gpu == [] and .gpu_devices == []'
}

test_ranks_that_all_use_device_0_are_a_finding() {
    export DOUBLE_GPUS=2 DOUBLE_BUSY=3 DOUBLE_READINGS=2 RANKWISE_GPU_POLL_MS=5
    run profile-ranks --gpu -n 2 --no-collect "$GPU_PROGRAM" device0 1000
    assert_matches "$(findings)" '^gpu_shared: Ranks share a GPU: ranks 0.1 all use GPU 0 of [^ ]+, while 1 more stands idle'
    rm -r out
    run profile-ranks --gpu -n 2 --no-collect "$GPU_PROGRAM" steps 100000
    assertEquals 'each rank has its own' '' "$(findings)"
    merged
    assert_json "$PROFILE" '[.gpu_devices[] | [.number, .name, .busy, .peak_memory_bytes]] ==
        [[0, "Double", 0.03, 1073741824], [1, "Double", 0.03, 1073741824]]'
    assert_json "$PROFILE" '.gpu[0].calls == 200000 and all(.notes[]; test("kernels") | not)'
    unset "${!DOUBLE_@}" RANKWISE_GPU_POLL_MS
}

test_an_idle_gpu_is_a_finding_unless_it_is_not_ours() {
    export DOUBLE_GPUS=2 DOUBLE_BUSY=0 DOUBLE_READINGS=11 RANKWISE_GPU_POLL_MS=5
    run profile-ranks --gpu -n 1 --no-collect "$GPU_PROGRAM" steps 10000
    assert_matches "$(findings)" '^gpu_idle: An idle GPU: GPU 1 of [^ ]+ was busy for 0% of the run. No rank'
    rm -r out
    CUDA_VISIBLE_DEVICES=0 run profile-ranks --gpu -n 1 --no-collect "$GPU_PROGRAM" sleep 0
    assert_matches "$(findings)" '^gpu_idle: An idle GPU: GPU 0 of [^ ]+ was busy for 0% of the run. It is waiting for the CPUs'
    unset "${!DOUBLE_@}" RANKWISE_GPU_POLL_MS
}

test_the_program_runs_on_when_another_tool_has_cupti() {
    DOUBLE_TAKEN=1 run profile-ranks --gpu -n 1 --no-collect "$GPU_PROGRAM" steps
    assert_status 0
    assertEquals 'rank 0 is done' "$OUT"
    assert_has "$ERR" 'kernels are not recorded: another profiler or debugger already has CUPTI'
    assert_has "$(merge-profiles out/*.prof 2>&1)" 'No kernels were recorded on rank 0: CUPTI could not start'
}

test_a_blocking_launch_that_hangs_is_named() {
    run debug-ranks --gpu-sync --ranks 1 --hang-timeout 2 -n 2 "$GPU_PROGRAM" hang
    assert_verdict hung 'endless launch' 'in cudaLaunchKernel for kernel spin \('
}

# It stands in for the real one, which needs a driver: it logs a bad write if the program fails.
write_sanitizer() {
    cat >compute-sanitizer <<EOS
#!/usr/bin/env bash
[[ \$1 == --log-file && \$2 =~ ^%q\{(.*)\}\$ ]] || exit 99
log=\${!BASH_REMATCH[1]}
while [[ \$1 == --* ]]; do shift 2; done
echo "========= COMPUTE-SANITIZER\${CUDA_INJECTION64_PATH-}" >"\$log"
"\$@" && exit
status=\$?
printf '========= %s\n' 'Invalid __global__ write of size 1 bytes' \\
    '    at overrun(char *, long long)+0x70 in $GPU_SOURCE:$(line_of 'bad write')' \\
    '    by thread (0,0,0) in block (0,0,0)' >>"\$log"
exit \$status
EOS
    chmod +x compute-sanitizer
}

test_compute_sanitizers_error_reaches_the_verdict() {
    write_sanitizer
    PATH=$PWD:$PATH run debug-ranks --gpu --tool compute-sanitizer --ranks 1 -n 2 "$GPU_PROGRAM" overrun
    assert_status 3
    assert_verdict failed 'bad write' '^Invalid __global__ write of size 1 bytes in kernel overrun \(rank 1, '
    assert_has "$ERR" 'thread (0,0,0) in block (0,0,0)'
    assert_lacks "$(cat out/latest/1.compute-sanitizer.log)" librankwise-gpu
    assertFalse 'rank 0 runs freely' '[ -e out/latest/0.compute-sanitizer.log ]'
    PATH=$PWD:$PATH run debug-ranks --tool compute-sanitizer --ranks 1 -n 2 "$GPU_PROGRAM" steps
    assert_status 0
    assert_has "$(cat out/latest/summary.json)" 'compute-sanitizer reported no error in a kernel on rank 1'
}

# A plain gdb stands in for cuda-gdb, with SIGUSR2 for the GPU's exception.
test_a_gpus_exception_stops_cuda_gdb_and_ends_the_rank() {
    cat >cuda-gdb <<'EOS'
#!/usr/bin/env bash
[[ $* != *'info signals' ]] || exec echo 'CUDA_EXCEPTION_14 Yes Yes Yes Warp Illegal Address'
words=()
for word; do
    if [[ $word == /proc/self/fd/* ]] && grep -q CUDA_EXCEPTION "$word"; then
        sed 's/CUDA_EXCEPTION_14/SIGUSR2/
             /rankwise-report/i echo CUDA Exception: Warp Illegal Address\\nrelax<<<1,1>>> () at relax.cu:7\\n' \
            "$word" >script
        word=script
    fi
    words+=("$word")
done
exec gdb "${words[@]}"
EOS
    chmod +x cuda-gdb
    # shellcheck disable=SC2016 # the rank's own pid
    run debug-ranks --debugger ./cuda-gdb --ranks 0 -n 1 sh -c 'kill -USR2 $$; echo went on'
    assert_status 134
    assert_lacks "$OUT" 'went on'
    assert_json "$(cat out/latest/summary.json)" \
        '.text | startswith("Warp Illegal Address in kernel relax (rank 0, relax.cu:7)")'
}

suite() {
    local name
    for name in $(compgen -A function test_); do
        [[ -e $GPU_PROGRAM ]] || eval "$name() { skip 'there is no nvcc with CUPTI' || return 0; }"
        suite_addTest "$name"
    done
}

run_tests "$@"
