# shellcheck shell=bash
# The cases that the recorder must pass, on a GPU or with the double. GPU_PROGRAM is gpu_program.cu,
# built for one or the other.

# shellcheck disable=SC2034 # read by the tests
GPU_SOURCE=$ROOT/tests/runtime/gpu/gpu_program.cu

line_of() {
    grep -n -F "/* $1 */" "$GPU_SOURCE" | cut -d: -f1
}

# Sets PROFILE, the merged JSON of the one run in out/.
merged() {
    PROFILE=$(merge-profiles --format json out/*.prof)
}

# assert_verdict OUTCOME MARK TEXT: it has TEXT, and the line of gpu_program.cu with that MARK.
assert_verdict() {
    local summary
    summary=$(cat out/latest/summary.json)
    assert_json "$summary" ".outcome == \"$1\""
    assert_matches "$(jq -r .text <<<"$summary")" "$3"
    assert_has "$(jq -r .text <<<"$summary")" "gpu_program.cu:$(line_of "$2")"
    assert_json "$summary" ".where.line == $(line_of "$2")"
}

test_kernels_have_their_time_line_and_zone() {
    run profile-ranks --gpu -n 1 "$GPU_PROGRAM" steps 300
    assert_status 0
    merged
    local near='def near(x): . > x * 0.95 and . < x * 1.05;'
    assert_json "$PROFILE" "$near .gpu[0] | .name == \"spin_times<3>\" and .kind == \"kernel\" and
        .calls == 300 and .line == $(line_of 'in inner') and (.gpu_s.max | near(0.9))"
    assert_json "$PROFILE" "$near .gpu[1] | .name == \"spin\" and .function == \"step\" and
        .line == $(line_of 'in step') and (.gpu_s.max | near(0.3))"
    assert_json "$PROFILE" "$near .gpu_zones[] | select(.name == \"step\") |
        (.exclusive_s.max | near(0.3)) and (.inclusive_s.max | near(1.2))"
    assert_json "$PROFILE" "$near"' [.gpu_devices[] | select(.work_s > 0)] | length == 1 and (.[0].work_s | near(1.2))'
    assert_json "$PROFILE" 'all(.notes[]; test("kernels") | not) and ([.findings[].kind | select(startswith("gpu"))] == [])'
    assert_matches "$ERR" "On the GPU +[0-9.]+%  spin_times<3> from step at gpu_program.cu:$(line_of 'in inner')"
}

test_time_lost_to_copies_is_a_finding() {
    run profile-ranks --gpu -n 1 "$GPU_PROGRAM" copies 600
    assert_status 0
    merged
    assert_json "$PROFILE" '.gpu[0] | .name == "copy to the GPU" and .calls == 600 and .bytes == 600 * 33554432'
    assert_json "$PROFILE" '[.gpu[].name] | contains(["copy from the GPU", "memset"])'
    assert_json "$PROFILE" ".findings[] | select(.kind == \"gpu_copies\") | .where.line == $(line_of upload)"
}

test_gpu_sync_names_the_launch_that_failed() {
    if command -v gdb >/dev/null; then
        run debug-ranks --gpu-sync --ranks 1 -n 2 "$GPU_PROGRAM" overrun
    else
        CUDA_LAUNCH_BLOCKING=1 run profile-ranks --gpu -n 2 "$GPU_PROGRAM" overrun
    fi
    assert_status 3
    assert_verdict failed 'bad launch' '^kernel overrun failed with CUDA error 700, an illegal memory access \(rank 1, '
}

test_without_gpu_sync_the_kernel_is_not_guessed() {
    run profile-ranks --gpu -n 1 "$GPU_PROGRAM" overrun
    assert_status 3
    # A real GPU may fail before the next launch is made, and then the kernel is known.
    assert_json "$(cat out/latest/summary.json)" '(.text | startswith("kernel overrun ")) or
        ((.text | startswith("a kernel failed on rank 0")) and
         any(.findings[]; .text | endswith("debug-ranks --ranks 0 --gpu-sync")))'
}

test_a_launch_that_is_refused_unnoticed_is_a_finding() {
    run profile-ranks --gpu -n 1 "$GPU_PROGRAM" refused
    assert_status 0
    assert_json "$(cat out/latest/summary.json)" ".outcome == \"ok\" and (.findings[] | select(.kind == \"gpu_fault\") |
        .where.line == $(line_of 'too many threads') and (.text | contains(\"could not start\")))"
}

test_a_hang_names_the_kernel_and_not_the_one_queued_behind_it() {
    RANKWISE_GPU_POLL_MS=10 run profile-ranks --gpu --hang-timeout 2 -n 2 "$GPU_PROGRAM" hang
    assert_status 124
    assert_verdict hung 'endless launch' 'rank 1 waited .* in cudaDeviceSynchronize for kernel spin \('
}
