#!/usr/bin/env bash
# The library in other people's processes: how it gets there, and that it does no harm.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

LINK=(-L"$BUILD/lib" "-Wl,--as-needed,-rpath,$BUILD/lib")

expect_one_barrier() {
    expect 'map([.complete, total("Init", "Barrier", "Finalize"; .calls)]) | unique' '[[true,1,1,1]]'
}

test_needs_only_libc_and_exports_only_its_interface() {
    assertEquals "" "$(readelf -d "$LIBRARY" | grep NEEDED | grep -vE '\[(lib(c|m|dl|rt|pthread)\.so|ld-)')"
    exports() { readelf -W --dyn-syms "$1" | awk '$6 == "DEFAULT" && $5 != "LOCAL" && $7 != "UND" { print $8 }' | sort; }
    comm -23 <(exports "$LIBRARY") <(exports "$BUILD/lib/librankwise.so") >added
    assertEquals rankwise_mpi_loaded "$(grep -vE '^(P?MPI_[A-Z]|mpi_[a-z0-9_]+_$|dlclose$)' added)"
    # Outside its own interface, the core defines only what libc does.
    comm -23 <(exports "$BUILD/lib/librankwise.so") \
        <(ldd "$LIBRARY" | awk '/=>/ { print $3 }' | xargs nm -D | sed 's/.* //; s/@.*//' | sort -u) >own
    assertEquals "" "$(grep -vE '^(rankwise_|ompt_start_tool|__isoc23_|__asan_|__assert|__cxa_)' own)"
}

# What the loader of glibc 2.17 asks of a library. `make test-abis` runs that loader itself.
test_needs_nothing_newer_than_glibc_2_17() {
    local library needs
    for library in "$LIBRARY" "$BUILD/lib/librankwise.so"; do
        needs=$(readelf -W --dyn-syms "$library" | awk '$7 == "UND" && $5 != "WEAK" && $8 { print $8 }')
        assert_has "$needs" dlsym@GLIBC_2.
        assertEquals 'add these to lib/runtime/glibc' '' \
            "$(grep -vE '@GLIBC_2\.([2-9]|1[0-7])(\.[0-9]+)?$' <<<"$needs")"
        assertEquals '' "$(readelf -dV "$library" | grep -E 'RELR|GLIBC_ABI')"
        assertEquals 2 "$(readelf -V "$library" | grep -cE 'File: lib(dl|pthread)\.so')"
    done
}

both_preloading_linking_and_profile_ranks_agree() {
    local summary='map([.mpi[] | [.call, .site, .calls]] + [.file[] | [.path, .opens]])' preloaded
    build barrier.c
    record 2 ./app
    expect_one_barrier
    expect '.[1] | of("Barrier").site' "$(site 'the barrier')"
    preloaded=$(jq -c "$summary" <<<"$RECORDS")

    rm -r out
    launch 2 profile-ranks ./app
    read_records
    expect "$summary" "$preloaded"

    rm -r out
    build barrier.c "${LINK[@]}" "-lrankwise-mpi-$FAMILY"
    launch 2 ./app
    read_records
    expect "$summary" "$preloaded"
    record 2 ./app
    expect "$summary" "$preloaded"
}

both_the_plain_name_is_enough_for_zones_and_mpi() {
    build guest.c "${LINK[@]}" -lrankwise-mpi
    launch 1 ./app
    read_records
    expect '.[0] | [of("Barrier").zone]' '["even","whole"]'
}

both_children_and_wrapper_scripts_leave_no_stray_profiles() {
    build guest.c "${LINK[@]}" -lrankwise
    printf '#!/bin/bash\ndate >started\n./app\necho ended\n' >script && chmod +x script
    record 2 ./script
    assertEquals "" "$ERR"
    expect 'map([.complete, (of("Barrier") | .zone), .file])' \
        '[[true,"even","whole",[]],[true,"odd","whole",[]]]'
    assertEquals 2 "$(find out -mindepth 2 -name '*.prof' | wc -l)"
}

both_a_folder_that_cannot_be_written() {
    build guest.c "${LINK[@]}" -lrankwise
    touch file
    launch 1 env RANKWISE_OUT=file/out LD_PRELOAD="$LIBRARY" ./app fail
    assert_status 3
    assertEquals "$ERR" 1 "$(grep -c 'rankwise:.*nothing.*saved' <<<"$ERR")"
}

both_a_full_disk() {
    build guest.c "${LINK[@]}" -lrankwise
    mkdir out
    run unshare -rm sh -c 'mount -t tmpfs -o size=4k none out && echo >out/filler && exec "$@"' sh \
        "${MPI_TOOL[0]}mpiexec${MPI_TOOL[1]}" -n 1 env LD_PRELOAD="$LIBRARY" ./app fail </dev/null
    assert_status 3
    assertEquals "$ERR" 1 "$(grep -c 'rankwise:.*disk is full' <<<"$ERR")"
}

both_only_some_ranks_wrapped() {
    build communicators.c
    launch_mixed 4 3 ./app
    assert_status 0
    read_records
    expect 'map(.complete)' '[null,null,null,true]'
}

both_mpi_loaded_privately() {
    build barrier.c -shared -fPIC
    cc "$PROGRAMS/load_privately.c" -o loader -ldl
    record 2 ./loader ./app
    expect_one_barrier
}

test_an_unknown_mpi_runs_on_with_one_message() {
    cc -DLIBRARY -shared -fPIC "$PROGRAMS/unknown_mpi.c" -o libmpi.so.12
    cc "$PROGRAMS/unknown_mpi.c" "$PWD/libmpi.so.12" -o app
    run env LD_PRELOAD="$LIBRARY" ./app
    assert_status 0
    assertEquals 123456789abc "$OUT"
    assert_matches "$ERR" $'^rankwise: rank 0: MPI calls are not recorded: [^\n]*$'
    read_records
    expect 'map([.wraps_mpi, .mpi])' '[[false,[]]]'
}

# As MVAPICH's is. Open MPI's mpirun would start two ranks that are each alone.
test_an_mpich_under_another_name_gets_its_own_launcher() {
    use_mpi mpich
    build barrier.c && mv app usual
    nm -u usual | sed -n 's/.* U \(MPI_[A-Za-z_]*\).*/void \1(void) {}/p' |
        cc -x c - -shared -fPIC -Wl,-soname,libmpi.so.0 -o libmpi.so.0
    build barrier.c -c
    cc app libmpi.so.0 -Wl,-rpath,"$PWD" -o renamed
    ln -sf "$(ldd usual | awk '/libmpi(ch)?\.so/ { print $3 }')" libmpi.so.0
    run profile-ranks -n 2 ./renamed
    assert_status 0
    read_records
    expect 'map(.comm[0].members | length)' '[2,2]'
}

both_only_the_calls_that_the_mpi_has_seem_to_exist() {
    local alone
    build optional.c -D_GNU_SOURCE -ldl
    launch 1 ./app
    alone=$OUT
    assert_matches "$alone" '^1 [01] [01]$'
    record 1 ./app
    assertEquals "$alone" "$OUT"
}

both_another_preloaded_tool_works_before_or_after_ours() {
    local order
    build other_tool.c -D_GNU_SOURCE -shared -fPIC && mv app other.so
    build barrier.c
    for order in "$LIBRARY ./other.so" "./other.so $LIBRARY"; do
        LIBRARY=$order record 1 ./app
        assert_has "$OUT" "the other tool saw 1 1 1"
        expect_one_barrier
        expect '.[0] | file("result.txt"; .opens)' 1
    done
}

both_inert_in_a_shell_and_in_the_launcher() {
    run env LD_PRELOAD="$LIBRARY" bash -c 'echo hello >file; cat file; grep -c libmpi /proc/$$/maps; exit 5'
    assert_status 5
    assertEquals $'hello\n0' "$OUT$ERR"
    assertEquals file "$(ls)"

    build barrier.c
    LD_PRELOAD=$LIBRARY launch 2 ./app
    assertEquals "" "$ERR"
    read_records
    expect_one_barrier
    assertEquals 2 "$(find out -mindepth 2 -name '*.prof' | wc -l)"
}

test_preloaded_into_srun_on_two_nodes() {
    use_mpi openmpi
    build barrier.c
    # shellcheck disable=SC2119 # no extra settings
    cluster_start || fail "no Slurm"
    LD_PRELOAD=$LIBRARY run srun --mpi=pmix -N 2 -n 2 ./app
    cluster_stop
    assert_status 0
    assert_lacks "$ERR" rankwise
    read_records
    expect_one_barrier
    assertEquals 2 "$(find out -mindepth 2 -name '*.prof' | wc -l)"
}

both_says_so_if_no_init_was_seen() {
    echo 'int main(void) { return 0; }' | mpi mpicc -x c - -o app -Wl,--no-as-needed
    launch 1 env LD_PRELOAD="$LIBRARY" ./app
    assert_has "$ERR" "no MPI_Init was seen"
}

run_mpi_tests "$@"
