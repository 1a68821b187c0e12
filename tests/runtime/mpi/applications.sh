#!/usr/bin/env bash
# `make test-applications`: pisoFoam and LAMMPS give the same results under the profiler, and its
# call counts are mpiP's. MPIP names libmpiP.so.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=solvers.sh
source "$(dirname "$0")/solvers.sh"

# The sums of the rows for all ranks in mpiP's table of call sites.
mpip_counts() {
    awk '/^@--- Callsite Time statistics/ { inside = 1; next } /^@---/ { inside = 0 }
         inside && $3 == "*" { calls["MPI_" $1] += $4 }
         END { for (name in calls) print name, calls[name] }' ./*.mpiP | sort
}

our_counts() {
    jq -r '[.[].mpi[]] | group_by(.call)[] | "\(.[0].call) \(map(.calls) | add)"' <<<"$RECORDS" |
        grep -vE '^MPI_(Init|Init_thread|Finalize) ' | sort
}

# check_solver RESULT...: the files that hold its results, which need not exist yet.
check_solver() {
    local alone
    use_mpi openmpi
    launch 2 "${SOLVER[@]}"
    assert_status 0
    alone=$(cksum "$@") && rm "$@"

    run profile-ranks -n 2 "${SOLVER[@]}"
    assert_status 0
    assertEquals "$alone" "$(cksum "$@")"
    read_records
    expect 'map(.complete)' '[true,true]'
    expect "map(file(\"$1\"; .written.bytes)) | add" "$(stat -c %s "$1")"

    launch 2 env LD_PRELOAD="${MPIP:?name libmpiP.so}" MPIP=-l "${SOLVER[@]}"
    # mpiP also counts local calls that never wait, such as MPI_Cart_shift.
    assertEquals "$(mpip_counts | grep -vE '^MPI_(Cart_(get|rank|shift)|Type_|Group_|Buffer_attach|Comm_group)')" "$(our_counts)"
    our_counts | xargs
}

test_pisofoam() {
    prepare_pisofoam 20 100 || fail "no OpenFOAM"
    check_solver processor{0,1}/0.01/{U,p,k}
}

test_lammps() {
    prepare_lammps 250 || fail "no LAMMPS"
    check_solver final.dump
}

run_tests "$@"
