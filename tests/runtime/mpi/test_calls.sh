#!/usr/bin/env bash
# What the C wrappers count. The figures are worked out from the programs' sources.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# MVAPICH needs libnl, which reads its settings on loading.
own_files='(.file[] | select(.path | test("/etc/libnl") | not))'

both_the_description_of_the_abi_matches_mpi_h() {
    local flags=(-I"$ROOT/lib" -Werror -Wno-deprecated-declarations "$PROGRAMS/describe_abi.c")
    mpi mpicc "${flags[@]}" -DLARGE_COUNTS -c || fail 'the large-count prototypes differ'
    mpi mpicc "${flags[@]}" "$ROOT/lib/runtime/mpi/abi.c" -o app || fail 'the prototypes differ'
    launch 1 ./app
    assert_status 0
    assertEquals "${EXPECTED_ABI:-$FAMILY}" "$OUT"
}

both_point_to_point() {
    build messages.c
    record 3 ./app
    assertEquals "done" "$OUT$ERR"
    expect 'map([.rank, .ranks, .complete])' '[[0,3,true],[1,3,true],[2,3,true]]'
    expect '.[1] | [of("Send") | [.site, .calls, .sent, .class]]' "[[$(site 'ring send'),10,8000,10]]"
    expect '.[1] | [moved("Sendrecv", "Ssend", "Isend", "Startall", "Mrecv")]' \
        '[[24,24],[0,0],[440,0],[480,0],[0,400]]'
    # Wildcards and ignored statuses still give the real size and source.
    expect '.[1] | [total("Recv", "Wait", "Waitall", "Waitany", "Waitsome", "Testall", "Testany",
                          "Testsome", "Test"; .received)]' '[40,8000,656,192,208,224,240,256,272]'
    expect '.[1].peer | sort_by(.rank) | map([.rank, .messages, .bytes, .begun, .finished])' \
        '[[0,0,0,0,31],[2,31,10512,31,0]]'
    expect "map(.request + [$own_files]) | add" '[]'
}

# --check-mpi takes no short cuts, so it is a second opinion on every record.
both_hot_sites_are_counted_exactly() {
    local counts='map([(.mpi | map(del(.time_s)) | sort), (.peer | sort), .request])' long_way
    build hot_sites.c
    RANKWISE_CHECK_MPI=1 record 2 ./app
    long_way=$(jq -c "$counts" <<<"$RECORDS")
    record 2 ./app
    expect "$counts" "$long_way"
    expect '.[0] | [total("Isend", "Wait", "Allreduce"; .calls), moved("Isend", "Waitall", "Recv", "Send")]' \
        '[700,700,700,[17600,0],[0,17600],[0,17600],[0,0]]'
    expect '.[0] | [of("Isend") | select(.region == "inner") | .calls]' '[50,50]'
    expect '.[0].peer | sort_by(.rank) | map([.messages, .begun, .finished])' \
        '[[200,200,200],[1200,1400,1400]]'
}

test_a_long_call_among_untimed_ones_is_noticed() {
    use_mpi openmpi
    build slow_tool.c -shared -fPIC && mv app slow.so
    build hot_sites.c
    LIBRARY=$LIBRARY:$PWD/slow.so record 1 ./app slow
    expect '.[0] | [total("Isend"; .calls), total("Isend"; .time_s) > 0.2]' '[300000,true]'
}

both_collectives_with_junk_in_ignored_arguments() {
    build collectives.c
    record 3 ./app
    expect 'map(moved("Bcast"))' '[[0,20],[20,0],[0,20]]'
    expect 'map(moved("Reduce"))' '[[16,0],[16,16],[16,0]]'
    expect 'map(moved("Gather"))' '[[8,0],[8,24],[8,0]]'
    expect 'map(moved("Gatherv"))' '[[4,0],[8,24],[12,0]]'
    expect 'map(moved("Scatter"))' '[[0,8],[24,8],[0,8]]'
    expect 'map(moved("Scatterv"))' '[[0,4],[24,8],[0,12]]'
    expect '.[2] | [moved("Allreduce", "Allgather", "Allgatherv", "Reduce_scatter")]' \
        '[[4,4],[8,24],[12,24],[24,12]]'
    expect '.[2] | [moved("Alltoall", "Alltoallv", "Alltoallw", "Neighbor_alltoall")]' \
        '[[24,24],[12,12],[12,12],[32,32]]'
    expect '.[1] | [moved("Ibcast", "Iallreduce")]' '[[24,0],[28,28]]'
    expect 'map(moved("Igather"))' '[[0,36],[0,0],[36,0]]'
    expect 'map(.request + .peer) | add' '[]'
    if [[ $OUT == "MPI 4" ]]; then
        expect '.[2] | [moved("Scan", "Iallgatherv", "Allreduce_init", "Start")]' \
            '[[32,32],[12,24],[0,0],[80,80]]'
    fi
}

both_communicators() {
    build communicators.c
    record 4 ./app
    # Equal on all members, and different for each communicator.
    expect '[.[].comm[] | select(.name != "")] | group_by(.identity) | map([.[0].name, length]) | sort' \
        "$(jq -nc '[["MPI_COMM_SELF", 1] | (., ., ., .)] + [["MPI_COMM_WORLD", 4], ["both", 4],
            ["copy", 4], ["half", 2], ["half", 2], ["merged", 4], ["second copy", 4],
            ["shuffled", 4], ["shuffled again", 4]]')"
    expect '.[0].comm | map({(.name): [.members, .remote]}) | add | [.half, .shuffled, .both, .merged]' \
        '[[[2,0],[]],[[2,0,3,1],[]],[[2,0],[3,1]],[[2,0,3,1],[]]]'
    expect '.[3].comm[] | select(.name == "copy") | .made_at' "$(site 'first copy')"
    expect '.[3].comm[] | select(.name == "second copy") | .last | [.call, .sequence]' '["MPI_Bcast",2]'
    expect 'map(.peer | map(select(.messages > 0) | [.rank, .bytes]) | sort)' \
        '[[[2,1],[3,110]],[[2,110],[3,1]],[[0,11],[1,100]],[[0,100],[1,11]]]'
    expect '.[0].peer | map(select(.finished > 0) | [.rank, .finished]) | sort' '[[2,2],[3,1]]'
    expect '.[0] | [total("Comm_free"; .calls), (.comm | length < 20)]' '[5000,true]'
}

test_groups_in_a_world_of_100000() {
    use_mpi openmpi
    build large_groups.c -O2 -D_GNU_SOURCE -I"$ROOT/lib" "$ROOT/lib/runtime/mpi/"{group,abi}.c \
        "$BUILD/obj/libshared-runtime.a"
    run ./app
    assert_status 0
}

both_one_sided_and_files() {
    build windows_and_files.c
    record 2 ./app
    expect '.[0] | [moved("Put", "Get", "Accumulate", "Fetch_and_op", "Get_accumulate")]' \
        '[[40,0],[0,80],[12,0],[4,4],[0,8]]'
    expect '.[0].peer | map([.rank, .messages, .bytes])' '[[1,3,56]]'
    expect '.[0] | [moved("File_write_at_all", "File_iwrite_at", "File_read_at")]' \
        '[[2000,0],[2000,0],[0,100]]'
    # The calls and files that MPI-IO makes for itself are not the program's.
    expect '[.[].mpi[].call | select(test("Bcast|reduce|gather|Comm_|Send|Isend"))]' '[]'
    expect "[.[] | $own_files.path] | unique" "[\"$(pwd -P)/field.bin\"]"
    expect 'map(file("field.bin"; .written.bytes)) | add' 8000
    expect '.[0] | file("field.bin"; .in_mpi_s) > 0' true
}

# check_threads COUNT CALLS
check_threads() {
    local all=$(($1 * $2))
    build threads.c
    record 1 ./app "$1" "$2"
    expect '.[0] | [total("Isend", "Irecv", "Waitall"; .calls), total("Waitall"; .received)]' \
        "[$all,$((all + $1)),$((all + 1)),$((4 * (all + $1)))]"
    expect '.[0] | [(.peer | map(.messages) | add), .request]' "[$((all + $1)),[]]"
}

both_eight_busy_threads() {
    check_threads 8 5000
}

both_144_threads() {
    check_threads 144 5
}

test_totals_stay_exact_when_the_tables_are_full() {
    use_mpi openmpi
    build crowded.c -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lrankwise
    record 1 ./app
    expect '.[0] | [total("Bcast"; .calls), total("Bcast"; .sent), (.mpi | length < 32768)]' \
        "[$((2500 * 12)),$((2500 * 4095)),true]"
    expect '.[0] | [total("Irecv", "Send"; .calls), .request]' '[40000,40000,[]]'
    expect '.[0] | [total("Waitall"; .received), .peer[0].finished]' '[40000,40000]'
    run merge-profiles out
    assert_matches "$OUT$ERR" 'Dropped: [0-9]+ MPI records'
    assert_matches "$OUT$ERR" 'Dropped: [0-9]+ pending requests'
    assert_matches "$OUT$ERR" 'Dropped: [0-9]+ communicators'
}

both_a_library_loaded_in_the_place_of_another() {
    local line
    for line in 100 200; do
        build plugins.c -DPLUGIN=$line -shared -fPIC -Wl,--build-id && mv app $line.so
    done
    build plugins.c -ldl
    record 1 ./app ./100.so ./200.so ./100.so
    assertEquals 'all at one address' 1 "$(sort -u <<<"$OUT" | wc -l)"
    expect '.[0] | [of("Barrier") | [.site, .calls]]' '[["plugins.c:102",2],["plugins.c:202",1]]'
}

by_region='.[0] | [of("Barrier")] | group_by(.region) | map({(.[0].region): map(.calls) | add}) | add'

both_nested_regions() {
    build regions.c -O2
    record 1 ./app nested
    expect "$by_region" '{"":7,"forgotten":5,"level 0":3,"level 1":3,"solve":10}'
    expect '.[0].region | map(select(.name | test("solve|level 1")) | [.name, .parent, .open]) | unique' \
        '[["level 1","solve",false],["solve","",false]]'
}

both_pausing_with_leftovers_for_names() {
    local level
    for level in -O0 -O2; do
        build regions.c $level
        record 1 ./app leftovers
        expect "$by_region" '{"":2,"real":701}'
        expect '.[0] | [(.region | map(.name)), total("Sendrecv_replace"; .calls), .peer[].messages]' \
            '[["real"],0,0]'
    done
}

# end_while CASE: rank 0 exits without MPI_Finalize, so the launcher ends the other.
end_while() {
    rm -rf out
    launch_mixed 2 0 ./app "$1"
    read_records
}

both_the_call_in_progress() {
    build waiting.c
    end_while wait
    expect '.[0] | [.complete, .activity[0].current.call, .activity[0].current.site]' \
        "[false,\"MPI_Waitany\",$(site 'the wait')]"
    expect '.[0].request | map([.call, .peer, .tag, .awaited])' \
        '[["MPI_Irecv",-2,-1,true],["MPI_Issend",1,77,true],["MPI_Irecv",1,5,false]]'
    expect '.[0] | .request[1].site, .request[1].comm == .comm[2].identity' "$(site 'pending send')
true"
    expect '.[0].activity[0].sends | [map(.tag), .[0].peer, .[0].site]' \
        "[[4,5,6,7,8,9,10,77],1,$(site eager)]"

    end_while polling
    expect '.[0].activity[0] | [.current, .progress, .polled.site, .polled.peer, .polled.tag]' \
        "[null,16,$(site 'the probe'),1,8]"
    expect '.[0].request | map(.awaited)' '[true,true,false]'

    end_while collective
    expect '.[0].activity[0].current | [.site, .peer, .sequence]' "[$(site 'the collective'),0,2]"
}

run_mpi_tests "$@"
