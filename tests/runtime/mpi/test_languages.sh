#!/usr/bin/env bash
# Fortran's three bindings, Python, and C++ error handling.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# The program checks its own results.
expect_fortran_counts() {
    expect 'map(.complete)' '[true,true]'
    expect '.[1] | [of("Barrier", "Allreduce") | [.site, .calls, .sent]]' \
        "[[$(site 'the barrier'),1,0],[$(site 'the sum'),1,12]]"
    expect '.[1] | [total("Init", "Waitall", "Sendrecv", "Finalize"; .calls)]' '[1,2,2,1]'
    expect '.[1] | [moved("Allgather", "Waitall", "Sendrecv", "File_write")]' \
        '[[4,8],[0,12],[12,12],[12,0]]'
    expect '.[1] | [(.peer[] | [.rank, .bytes, .finished]), .comm[2].name, .request]' '[[0,24,3],"copy",[]]'
    expect '[.[].mpi[].site | select(. == null)]' '[]'
}

# check_binding FLAG REGIONS
check_binding() {
    build bindings.F90 "$1" -fallow-argument-mismatch
    record 2 ./app
    expect_fortran_counts
    expect '.[1].region | map([.name, .parent])' "$2"

    rm -r out
    build bindings.F90 "$1" -fallow-argument-mismatch -Wl,--as-needed,-rpath,"$BUILD/lib" "$LIBRARY"
    launch 2 ./app
    assert_status 0
    read_records
    expect_fortran_counts
}

both_mpif_h() {
    check_binding -DMPIF_H '[["ended",""],["padded","ended"]]'
}

both_use_mpi() {
    check_binding -DUSE_MPI '[]'
}

both_use_mpi_f08() {
    check_binding -DUSE_F08 '[]'
}

# A name that we lack would go uncounted.
both_each_fortran_name_of_a_wrapped_call_is_defined() {
    build bindings.F90 -DUSE_F08 -Wl,--no-as-needed
    nm -D --defined-only "$LIBRARY" | awk '{ print $3 }' >ours
    ldd app | awk '/libmpi/ { print $3 }' | xargs nm -D --defined-only | awk '{ print $3 }' >theirs
    sed -n 's/^MPI_.*/\L&/p' ours | sed 'h; s/$/_/p; g; s/$/_cptr_/p; g; s/$/_f08_/p; g; s/$/_f08ts_/p
        g; s/$/_f08_large_/p; g; s/$/_f08ts_large_/' | grep -Fxf - theirs >wanted
    assertTrue "too few names" "[ $(wc -l <wanted) -gt 300 ]"
    assertEquals "" "$(grep -vFxf ours wanted)"
}

both_zones_from_fortran() {
    # shellcheck disable=SC2046 # several flags
    build zones.f90 -I"$BUILD/lib/fortran" $(pkg-config --cflags --libs rankwise)
    record 1 ./app
    expect '.[0] | [of("Barrier").zone]' '["exchange","step"]'
}

# Debian builds mpi4py for Open MPI alone. MPICH is loaded in Python's way in test_guest.sh.
test_mpi4py() {
    use_mpi "${PYTHON_FAMILY:-openmpi}"
    record 2 "${PYTHON:-/usr/bin/python3}" "$PROGRAMS/ring.py"
    expect 'map([.complete, total("Barrier", "Isend", "Wait"; .calls), total("Recv"; .received)])' \
        '[[true,1,2,2,100],[true,1,2,2,100]]'
    expect '.[0] | [total("Mrecv"; .received) == total("Isend"; .sent) - 100, .peer[0].finished]' '[true,2]'
    expect '[.[].file[].path | select(test("/ompi|pmix|vader|^/dev|^/etc"))]' '[]'
}

# same_without_us CASE [RANKS]: the program prints and returns what it does alone.
same_without_us() {
    launch "${2:-1}" ./app "$1"
    local status=$STATUS out=$OUT
    rm -rf out
    launch "${2:-1}" env LD_PRELOAD="$LIBRARY" ./app "$1"
    # After a fatal error, MPICH 4.2's launcher returns 0 or the error's class, by chance.
    [[ $FAMILY$1 == mpichfatal* ]] || assert_status "$status"
    [[ $status != 0 || $1 == fatal* ]] || assertEquals "$out" "$OUT"
    read_records
}

both_calls_that_fail() {
    local way
    build errors.cpp -DOMPI_SKIP_MPICXX
    same_without_us returned
    expect '.[0] | [.complete, total("Send"; .calls), total("Send"; .sent), .request]' '[true,4,8,[]]'
    same_without_us thrown
    expect '.[0] | [.complete, total("Barrier"; .calls)]' '[true,1]'

    for way in fatal fatal_with_threads; do
        same_without_us $way 2
        expect '.[0] | [.complete, .activity[0].current.site]' "[false,$(site 'the bad send')]"
        assert_matches "$(cat out/latest/Backtrace.0)" '[Ii]nvalid rank'
    done

    same_without_us abort
    assert_status 7
    expect '.[0] | [.complete, .activity[0].current.site]' "[false,$(site 'the abort')]"
    assert_has "$(cat out/latest/Backtrace.0)" MPI_Abort
}

run_mpi_tests "$@"
