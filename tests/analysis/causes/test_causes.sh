#!/usr/bin/env bash
# The verdict begins with the cause, and names the rank and the user's line.
source "$(dirname "$0")/../../support/common.sh"
source "$ROOT/tests/analysis/causes/causes.sh"

suite_setup() {
    build_faults c cpp f90
}

test_faults_in_c() {
    try_faults '^c '
    assert_lacks "$(<root_speaks/output)" crash
    assert_has "$(<displacements/output)" 'sendcount = 8'
}

test_faults_in_cxx() {
    try_faults '^cpp '
    assert_has "$(<guard_finalizes/output)" 'still unwinding'
}

test_faults_in_fortran() {
    try_faults '^f90 '
}

# alone SOURCE [FLAG]...: build that C program and run it as one rank. Sets TEXT.
alone() {
    echo "$1" >alone.c
    cc -g -w -O1 "${@:2}" alone.c -o alone
    run profile-ranks --launcher none ./alone
    TEXT=$(jq -r .text out/latest/summary.json)
}

test_progress_is_not_taken_for_the_cause() {
    alone '#include <stdio.h>
        #include <stdlib.h>
        void step(int i) { printf("step %d, Error: 3.2e-05\n", i); }
        int main(void) { step(1); step(2); exit(3); }'
    assertEquals 'exited with status 3 (rank 0, alone.c:4)' "$TEXT"
}

test_a_result_in_words_of_trouble_is_not_the_cause_of_a_deadlock() {
    echo '#include <mpi.h>
        #include <stdio.h>
        int main(void) { int rank; MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        if (rank) { puts("bad cells were refined"); fflush(stdout); }
        MPI_Recv(&rank, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }' >ring.c
    mpicc -g ring.c -o ring
    run profile-ranks --hang-timeout 1 -n 2 ./ring
    assert_json "$(<out/latest/summary.json)" '(.text | startswith("deadlock")) and .ranks_at_fault == [0, 1]'
}

test_a_vector_intrinsic_gives_way_to_its_caller() {
    [[ $(uname -m) == x86_64 ]] || skip 'the intrinsic is one of x86' || return 0
    alone '#include <emmintrin.h>
        int main(int n, char **v) { _mm_store_pd((double *)v[n], _mm_set1_pd(n)); }'
    assert_json "$(<out/latest/summary.json)" '.stacks[0].frames[0] | .function == "main" and .line == 2'
}

test_output_that_a_crash_lost_is_shown() {
    alone '#include <stdio.h>
        int main(void) { printf("reached step %d\n", 7); return *(volatile int *)0; }'
    assertEquals '' "$OUT"
    assert_matches "$ERR" 'never flushed.*\| reached step 7'
}

test_a_damaged_heap_does_not_blame_the_line_that_noticed() {
    alone '#include <stdlib.h>
        #include <string.h>
        int main(void) { char *volatile a = malloc(2000), *volatile b = malloc(2000);
        memset(a, 0, 2024); free(b); }' -O0
    assert_matches "$TEXT" 'damaged earlier.*alone.c:4'
}

test_an_illegal_instruction_is_told_from_a_trap() {
    [[ $(uname -m) == x86_64 ]] || skip 'the instructions are those of x86' || return 0
    alone 'int main(void) { __asm__(".byte 0x06"); }'
    assert_matches "$TEXT" '^SIGILL.*another processor \(rank 0, alone.c:1\)'
    alone 'int main(void) { __builtin_trap(); }'
    assert_matches "$TEXT" '^SIGILL .a trap'
    assert_lacks "$ERR" 'processor'
}

test_gdb_shows_the_nearest_frame_that_has_values() {
    cp -r "$ROOT/tests/data/backtraces/run_v1" .
    awk '/^#[0-9]/ { inner = $1 == "#0" } inner { gsub(/=[^,)]+/, "=<optimized out>") } 1' \
        "$ROOT/tests/data/backtraces/run_v1/1.gdb.log" >run_v1/1.gdb.log
    run collect-job run_v1
    assert_has "$OUT" 'Values on rank 1 in main'
}

run_tests "$@"
