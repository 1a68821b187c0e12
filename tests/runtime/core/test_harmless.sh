#!/usr/bin/env bash
# A program does the same with the runtime in it as without.
# shellcheck source=../crash/common.sh
source "$(dirname "$0")/../crash/common.sh"
PROGRAMS=$ROOT/tests/runtime/core/programs
export RANKWISE_SAMPLE_HZ=1000

suite_setup() {
    build signals signals.c -O1
    build resources resources.c -Wl,-z,now
    build frozen.so frozen.c -shared -fPIC
    build faults ../../crash/programs/faults.c -O1 -fopenmp
    COMPILER=c++ build allocators ../../heap/programs/allocators.cpp -fno-builtin -w
}

case_teardown() {
    touch thaw
}

# same PART COMMAND...: its output has PART, and that and its status do not change when recorded.
same() {
    local part=$1 alone
    shift
    run "$@"
    alone="$STATUS $OUT"
    assert_has "$alone" "$part"
    recorded "$@"
    assertEquals "$ERR" "$alone" "$STATUS $OUT"
    assertEquals '' "$TRACE"
}

assert_sampled() {
    assert_json "$(dump)" '.sampling.samples > 0'
}

test_no_wait_for_signals_sees_a_tick() {
    same 'handled 14: 1' "$SUITE/signals" waits
    assert_json "$(dump)" '.sampling | .samples > 50 * .cpu'
    same 'sigwaitinfo(&all, NULL): 23' "$SUITE/signals" waits-with-no-handlers
}

test_a_handler_has_the_stack_that_it_would_have_had() {
    same 'faults: 4, 2' "$SUITE/signals" large-handlers
    assert_json "$(dump)" '[.samples[] | select(.running > 0).stack | select(test("use_much_stack"))]
        | length > 0 and all(test("main;large_handlers|start_thread;raise_each"))'
    RANKWISE_OFF=crash same 'faults: 4, 2' "$SUITE/signals" large-handlers
    same jumped "$SUITE/signals" jumps
}

test_older_calls_show_the_programs_own_handlers() {
    same '1 1 1' "$SUITE/signals" old-calls
}

test_no_tick_outlives_an_exec() {
    same arrived "$SUITE/signals" execs
}

test_files_samples_and_exit_on_a_4_kib_stack() {
    same '3 written' "$SUITE/resources" coroutine
    assert_sampled
    assert_json "$(merge-profiles --format json out)" '[.io[].path] | length == 2 and any(test("b{199}$"))'
}

test_a_large_stack_limit_and_threads_leave_the_address_space() {
    same 'mapped: 1' prlimit --stack=$((1 << 30)) --as=$((2 << 30)) "$SUITE/resources" address-space
    assertEquals '' "$ERR"
}

test_errno_descriptors_and_children_are_the_programs_own() {
    same 'errno 0, dlerror (null)' "$SUITE/resources" surroundings
    assert_sampled
}

test_a_change_of_user_reaches_every_thread() {
    same 'failures: 0' "$SUITE/resources" user-id
}

test_a_program_can_drop_its_privileges() {
    ((EUID == 0)) || skip 'only root has privileges to drop' || return 0
    same '0 65534' setpriv --reuid 65534 --regid 65534 --clear-groups env -u LD_PRELOAD id -u
}

test_a_warning_neither_kills_nor_lands_in_a_data_file() {
    RANKWISE_OFF=misspelt /usr/bin/python3 - "${RECORDED[@]}" "$RUNTIME" "$SUITE/signals" <<'END'
import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
sys.exit(subprocess.run(sys.argv[1:], stderr=writer).returncode)
END
    assertEquals 'status with a broken pipe for stderr' 0 $?
    { "${RECORDED[@]}" "$RUNTIME" "$SUITE/resources" data-as-stderr 2>&-; } 2>/dev/null
    assertEquals "the program's" "$(<data)"
}

test_allocators_under_threads_fork_and_dlopen() {
    local allocator
    same 'faults: 0' "$SUITE/allocators"
    RANKWISE_GUARD_HEAP=1 same 'faults: 0' "$SUITE/allocators" 3000
    RANKWISE_INIT_SNAN=1 same 'faults: 0' "$SUITE/allocators" 3000
    for allocator in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
        LD_PRELOAD=$allocator PRELOAD="$RUNTIME $allocator" same 'faults: 0' "$SUITE/allocators"
        assert_lacks "$ERR" 'cannot be preloaded'
        LD_PRELOAD=$allocator PRELOAD="$allocator $RUNTIME" same 'faults: 0' "$SUITE/allocators" 3000
    done
}

# Open MPI and UCX patch the code that these names lead to.
test_libcs_own_functions_map_memory() {
    assertEquals '' "$(nm -D --defined-only "$MPI_RUNTIME" | grep -E ' (mmap(64)?|munmap|mremap|madvise|s?brk)$')"
}

# sanitized COMPILER SANITIZER BUG REPORT
sanitized() {
    COMPILER=$1 build "$1-$2" sanitized.c "-fsanitize=$2" || fail "$1 cannot build for $2"
    # Older sanitizers cannot live with the widest address randomisation.
    local program=(setarch -R "$SUITE/$1-$2")
    same 'child 0, signal 15' "${program[@]}"
    assertEquals '0 ' "$STATUS $ERR"
    assert_sampled
    same 'child 0' "${program[@]}" "$3"
    assert_has "$ERR" "$4"
}

test_clangs_thread_sanitizer() { sanitized clang thread race 'data race'; }
test_clangs_address_sanitizer() { sanitized clang address overrun heap-buffer-overflow; }
test_clangs_memory_sanitizer() { sanitized clang memory uninitialised use-of-uninitialized-value; }
test_gccs_thread_sanitizer() { sanitized gcc thread race 'data race'; }
test_gccs_address_sanitizer() { sanitized gcc address overrun heap-buffer-overflow; }

test_a_backtrace_that_cannot_be_written_goes_to_stderr() {
    # A pipe has no limit on its size, and a full disk fails in the same way as a full file.
    ERR=$(prlimit --fsize=100 "${RECORDED[@]}" "$RUNTIME" "$SUITE/faults" write 2>&1)
    assertEquals 139 $?
    assert_matches "$ERR" $'Rankwise backtrace 1\ncause: SIGSEGV writing address 0x0\n.*\nend\n'
    assertFalse 'half a file is left' '[[ -e out/latest/Backtrace.0 ]]'
}

test_a_rank_with_no_free_descriptor_leaves_a_backtrace() {
    recorded /usr/bin/python3 -c 'import ctypes, os, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
ctypes.string_at(8)'
    assert_has "$TRACE" 'cause: SIGSEGV reading'
}

test_a_crash_does_not_wait_for_a_frozen_folder() {
    RUN_LIMIT=60 PRELOAD="$RUNTIME $SUITE/frozen.so" recorded "$SUITE/faults" write
    assert_status 139
    assert_has "$ERR" 'cause: SIGSEGV writing address 0x0'
}

test_an_exit_does_not_wait_for_a_frozen_folder_and_is_saved_later() {
    RUN_LIMIT=60 PRELOAD="$RUNTIME $SUITE/frozen.so" recorded "$SUITE/signals" jumps
    assert_status 0
    assert_has "$ERR" 'the file system does not answer'
    touch thaw
    assertTrue 'saved after the thaw' "wait_until 60 compgen -G 'out/*.prof' >/dev/null"
}

run_tests "$@"
