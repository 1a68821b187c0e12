#!/usr/bin/env bash
# Recorders as plug-ins, their off switch, and the objects that have to be signal-safe.
# shellcheck source=../crash/common.sh
source "$(dirname "$0")/../crash/common.sh"
PROGRAMS=$ROOT/tests/runtime/core/programs
EXAMPLE=$BUILD/tests/runtime/core/librankwise-example.so

suite_setup() {
    build contexts contexts.c -O0
    build resources resources.c -Wl,-z,now
    build faults ../../crash/programs/faults.c -O1 -fopenmp
}

test_a_recorder_needs_only_its_own_file() {
    PRELOAD=$EXAMPLE recorded "$SUITE/contexts"
    assert_status 0
    assertEquals 'started thread thread forked ended' "$(awk '/^rankwise/ { print $NF }' <<<"$ERR" | xargs)"
}

test_a_stack_is_one_number_from_any_context() {
    local paths
    PRELOAD=$EXAMPLE recorded "$SUITE/contexts"
    mapfile -t paths < <(grep '^path' <<<"$ERR")
    assertEquals "$ERR" 5 "${#paths[@]}"
    assertEquals 'ask, main and three frames of start-up' 'path 5 4 3 2 1' "${paths[0]}"
    assertEquals "${paths[0]}" "${paths[1]}"
    assert_matches "${paths[2]}" '^path( [0-9]+){4,} 3 2 1$'
    assert_matches "${paths[3]}" '^path( [0-9]+)+$'
    assert_matches "${paths[4]}" '^path( [0-9]+){4}$'
}

test_each_recorder_can_be_switched_off() {
    RANKWISE_OFF='io, Example' PRELOAD=$EXAMPLE recorded "$SUITE/contexts"
    assertEquals '0 ' "$STATUS $ERR"
    RANKWISE_OFF=crash recorded "$SUITE/faults" write
    assertEquals '139 ' "$STATUS $TRACE"
    RANKWISE_OFF=sampler run profile-ranks --no-collect "$SUITE/resources" coroutine
    assert_json "$(dump)" '.sampling == null'
    assert_has "$(merge-profiles --format json out)" short.bin
    rm -r out
    RANKWISE_OFF=io run profile-ranks --no-collect "$SUITE/resources" coroutine
    assert_lacks "$(merge-profiles --format json out)" short.bin
    RANKWISE_OFF=samples recorded "$SUITE/contexts"
    assert_has "$ERR" 'RANKWISE_OFF must be a list of recorders, such as io,sampler, but it is: samples'
}

# The functions of signal-safety(7), bare system calls, and calls that only compute.
SAFE='_?_?(mem(cpy|move|set|cmp|chr)|bcmp|str(n?len|n?cmp|r?chr|c?spn|str)|(xpg_)?basename|'
SAFE+='sig(fill|empty|add|del|or)set|sigismember|sigpending|sigaction|sigsetjmp|siglongjmp|getcontext|'
SAFE+='syscall|getpid|getpagesize|access|unlink|readlink|fx?stat|mmap|madvise|clone|close|poll|shutdown|nanosleep|'
SAFE+='clock_gettime|errno_location|stack_chk_(fail|guard)|GLOBAL_OFFSET_TABLE_|abort|r_debug|'
SAFE+='(start|stop)_recorder_parts|aarch64_(cas|swp|ldadd).*)'

test_the_listed_objects_call_only_what_is_signal_safe() {
    local list name objects=() shared=$BUILD/obj/libshared-runtime.a
    for list in "$ROOT"/lib/runtime/*/signal_safe.list; do
        while read -r name; do
            objects+=("$BUILD/obj/runtime/$(dirname "${list#"$ROOT"/}")/${name%.c}.o")
        done < <(grep -v '^#' "$list")
    done
    assertTrue "((${#objects[@]} > 25))"
    assertTrue 'every listed object exists' "ld -r -o listed.o ${objects[*]@Q}"
    nm -g --defined-only "$shared" | awk 'NF == 3 { print $3 }' >shared.txt
    assertEquals '' "$(nm -u listed.o | awk '$1 == "U" { print $2 }' | grep -vxE "$SAFE" | grep -vxFf shared.txt)"

    # What they use of the code that is shared with the commands.
    ld -r -o all.o listed.o "$shared"
    assertEquals '' "$(nm -u all.o | grep -E 'alloc|free|printf|pthread|\bdl|\bf(open|write|put)')"
}

run_tests "$@"
