#!/usr/bin/env bash
# merge-profiles on real runs of a program whose every count is known.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

UNLIKE=$BUILD/tests/analysis/profile/unlike_ranks
TINY=$ROOT/tests/data/tinyprofiler

suite_setup() {
    build_program "$PROGRAMS/known.c" known
    record whole -n 2 ./known
    "$BUILD/tests/analysis/profile/replicate_ranks" whole 12 4 nodes
}

test_json_has_the_known_counts() {
    run merge-profiles --format json "$SUITE"/whole/*.prof
    assert_status 0
    assert_json "$OUT" '.ranks == 2 and .complete and (.wall_s | keys == ["avg", "max", "min"])'
    assert_json "$OUT" '[.zones[] | {(.name): .calls}] | add ==
        {"main": 2, "exchange": 20, "reduce, \"all\"": 20, "save": 2}'
    assert_json "$OUT" '[.zones[] | .exclusive_s.max <= .inclusive_s.max] | all'
    assert_json "$OUT" '.zones[] | select(.name == "exchange") |
        .mpi_calls == 20 and .mpi_s.max > 0 and .mpi_s.max <= .exclusive_s.max'
    assert_json "$OUT" '.mpi[] | select(.name == "MPI_Send") |
        .calls == 10 and .bytes_sent == 80000 and .time_s.min == 0 and .slowest_rank == 0 and
        (.sizes | map([.min_bytes, .max_bytes, .calls])) == [[4096, 8191, 10]]'
    assert_json "$OUT" ".sites[] | select(.name == \"MPI_Send\") |
        .function == \"exchange\" and .line == $(line_of known.c 'the send')"
    assert_json "$OUT" ".sites[] | select(.name == \"MPI_Allreduce\").line == $(line_of known.c 'the sum')"
    assert_json "$OUT" '.traffic == [{"from": 0, "to": 1, "messages": 10, "bytes": 80000}]'
    assert_json "$OUT" '[.regions[] | {(.name): ([.mpi[].name] | sort)}] | add == {
        "ipm_noregion": ["MPI_Barrier", "MPI_Finalize", "MPI_Init"],
        "solve": ["MPI_Recv", "MPI_Send"], "norm": ["MPI_Allreduce"]}'
    assert_json "$OUT" '.io[] | select(.path | endswith("/rank1.dat")) |
        .bytes_written == 24000 and .bytes_read == 0 and .opens == 1'
    assert_json "$OUT" '[.per_rank[] | .peak_memory_bytes > 1e6 and .cores != "" and
        (.compute_s + .mpi_s + .io_s + .startup_s - .wall_s | fabs) < 1e-6] == [true, true]'
}

test_text_opens_with_one_screen() {
    run merge-profiles "$SUITE/whole"
    assert_status 0
    assertEquals '' "$ERR"
    local screen
    screen=$(head -n 30 <<<"$OUT")
    for part in '2 ranks on 1 node, complete' compute '  MPI ' I/O 'Peak memory' Zones \
        'Call sites'; do
        assert_has "$screen" "$part"
    done
    # Which call takes longest is chance.
    assert_matches "$screen" 'MPI calls +[0-9.]+%  MPI_(Allreduce, 20|Barrier, 2|Send, 10|Recv, 10) calls'
    assert_has "$OUT" 'NCalls  Excl. Min  Excl. Avg  Excl. Max   Max %  Slowest  Imbalance'
    assert_has "$OUT" "MPI_Send from exchange at known.c:$(line_of known.c 'the send')"
    assert_has "$OUT" 'solve/norm'
}

test_sections_and_rows_can_be_chosen() {
    run merge-profiles --show MPI,traffic --top 2 "$SUITE/nodes"
    assert_status 0
    assert_has "$OUT" '(4 more with --all)'
    assert_has "$OUT" 'Who sends to whom'
    assert_lacks "$OUT" 'Wall time'
    run merge-profiles --show ranks --all "$SUITE/nodes"
    assertEquals 12 "$(grep -c ' node[0-2], ' <<<"$OUT")"
}

test_output_to_a_pipe_goes_through_it() {
    mkfifo pipe
    timeout 60 cat pipe >copy &
    run merge-profiles --format json -o pipe "$SUITE/whole"
    wait $!
    assertTrue 'the pipe is still one' '[[ -p pipe ]]'
    assert_json "$(<copy)" '.complete'
}

test_csv_is_one_table_that_keeps_names_whole() {
    run merge-profiles -o table.csv "$SUITE/whole"
    assert_status 0
    run /usr/bin/python3 -c 'import csv, json
print(json.dumps(list(csv.DictReader(open("table.csv"), restkey="extra", restval=None))))'
    assert_json "$OUT" 'all(has("extra") | not) and all(.imbalance_percent != null)'
    assert_json "$OUT" 'map(select(.name == "reduce, \"all\"" and .figure == "inclusive_s").calls) == ["20"]'
}

test_the_solver_prints_the_same_tables() {
    RANKWISE_OUT=out run solver n_cell=16 nsteps=5 plot_int=0
    assert_status 0
    echo "$OUT" >solver.log
    local filter='[.zones[] | {(.name): .calls}] | add'
    assertEquals "$(merge-profiles -f json solver.log | jq -S "$filter")" \
        "$(merge-profiles -f json out | jq -S "$filter")"
    run merge-profiles out
    assert_has "$OUT" 'no MPI_Init was seen'
}

test_an_incomplete_run_counts_what_was_under_way() {
    record out -n 2 "$SUITE/known" exit
    run merge-profiles --format json out
    assert_status 0
    assert_has "$ERR" incomplete
    assert_json "$OUT" '.complete == false and .incomplete_ranks == [0, 1]'
    assert_json "$OUT" '.zones[] | select(.name == "doomed") | .open and .inclusive_s.min >= 0.2'
    assert_json "$OUT" '.mpi[] | select(.name == "MPI_Sendrecv") | .calls == 1 and .time_s.max >= 0.2'
    run merge-profiles out
    assert_has "$OUT" 'rank 0 exited with status 3'
    assert_matches "$OUT" 'in progress on rank 1 .* MPI_Sendrecv in give_up'
}

test_missing_ranks_are_named() {
    run merge-profiles --format json "$SUITE"/nodes/replica.node[02].prof
    assert_status 0
    assert_has "$ERR" 'no profile for ranks 4-7'
    assert_json "$OUT" '.ranks == 12 and .complete == false and .missing_ranks == [4, 5, 6, 7]'
    assert_json "$OUT" '.wall_s.min > 0 and (.zones[] | select(.name == "main").inclusive_s.min > 0)'
}

test_a_file_given_twice_counts_once() {
    run merge-profiles -f json "$SUITE"/nodes/*.prof "$SUITE/nodes" "$SUITE/nodes/latest"
    assert_json "$OUT" '.zones[] | select(.name == "main").calls == 12'
}

test_the_newest_run_is_taken_and_others_can_be_named() {
    cp -a "$SUITE/whole" out
    local first
    first=$(readlink out/latest)
    RANKWISE_OUT=out RANKWISE_RUN=second solver n_cell=16 nsteps=1 plot_int=0 >/dev/null
    run merge-profiles out/*.prof
    assert_has "$ERR" 'using the newest, second'
    assert_has "$OUT" 'Run second'
    run merge-profiles --run "$first" out
    assert_has "$OUT" "Run $first"
    run merge-profiles --run third out
    assert_status 1
    assert_has "$ERR" 'no run called third'

    rm -r "out/${first:?}"
    run merge-profiles out/*.prof
    assert_status 0
    assert_has "$ERR" 'is gone'
}

test_copies_of_two_runs_with_one_name_stay_apart() {
    local ranks
    for ranks in 2 4; do
        "$UNLIKE" $ranks 1 1 "out$ranks" same
        cp -r "out$ranks/same" "copy$ranks"
    done
    run merge-profiles --scaling -f json copy2 copy4/*.prof copy2/node1.prof
    assert_json "$OUT" '[.runs[] | .ranks, .complete] == [2, true, 4, true]'
    run merge-profiles --scaling -f json out4 copy2 copy4
    assert_json "$OUT" '[.runs[] | .ranks, .complete] == [2, true, 4, true]'
}

# capped MEGABYTES ARGUMENT...: merge-profiles with that much memory and a minute of CPU time.
capped() {
    run prlimit "--data=$(($1 << 20))" --cpu=60 merge-profiles "${@:2}"
}

test_ranks_that_all_differ_stay_within_the_limits() {
    "$UNLIKE" 8000 1000 40 out unlike
    capped 256 out
    assert_status 0
    assert_has "$OUT" 'There are over 50000 zones'
    assert_has "$OUT" 'There are over 10000 regions'
    assert_has "$OUT" 'The call tree is full'
    assert_has "$OUT" 'only the heaviest'
    assertTrue 'it can still be read' "(($(wc -l <<<"$OUT") < 1500))"
    assertEquals 'every open is counted, past the limit too' 64000 \
        "$(merge-profiles --all out | awk '/ \/data\// { opens += $4 } END { print opens }')"
}

test_logs_past_the_limits_are_refused() {
    echo 'a log' >huge.log
    truncate -s 1025M huge.log
    capped 64 huge.log
    assert_status 1
    assert_has "$ERR" 'huge.log: larger than the limit of 1.0 GiB'

    local total='TinyProfiler total time across processes [min...avg...max]: 1 ... 1 ... 1'
    { printf '%s\n' "$total" 'Name NCalls Excl. Min' --- && seq -f 'z%g 1 1 1 1 1%%' 50001; } >zones.log
    { echo "$total" && seq -f 'BEGIN REGION r%g' 10001; } >regions.log
    capped 64 zones.log
    assert_has "$ERR" 'zones.log:50004: over the limit of 50000 zones'
    capped 64 regions.log
    assert_has "$ERR" 'regions.log:10002: over the limit of 10000 regions'
}

# Saved by the first release from programs/known.c. Never replace it: add one for a new version.
test_a_version_1_profile_opens() {
    run merge-profiles --format json "$ROOT/tests/data/profile_v1"
    assert_status 0
    assert_json "$OUT" '.complete and .wall_s.max == 0.585710247 and .sampling.samples == 17'
    assert_json "$OUT" '.per_rank[0] | .peak_memory_bytes == 15863808 and .queued_s == 0.38095002'
    assert_json "$OUT" '.sites[] | select(.name == "MPI_Send") | .bytes_sent == 80000 and .line == 17'
    assert_json "$OUT" '.lines[0].text == "    MPI_Init(&argc, &argv);"'
    assert_json "$OUT" '[.regions[].path] == ["ipm_noregion", "solve", "solve/norm"]'
    assert_json "$OUT" '([.zones[].calls] | add) == 44 and ([.io[].bytes_written] | add) == 48000'
}

test_bad_files_are_named() {
    cp -r "$SUITE/nodes/replica" .
    truncate -s -100 replica/node1.prof
    echo 'not a profile at all' >foreign.prof
    : >empty.prof
    mkdir nothing
    local case
    for case in 'replica:replica/node1.prof: the profile is cut short' \
        'foreign.prof:foreign.prof: not a Rankwise profile' 'empty.prof:empty.prof: the file is empty' \
        'nothing:nothing: no profiles' 'absent.prof:absent.prof: No such file'; do
        run merge-profiles -o result.json "${case%%:*}"
        assert_status 1
        assert_has "$ERR" "${case#*:}"
        assertFalse 'a failure leaves no output' '[ -e result.json ]'
    done
}

test_misuse() {
    local arguments
    for arguments in '' '--format xml out' '--threshold 5 out' '--diff --scaling out' \
        '--diff -f svg a b' '--show nothing out' '--top 0 out' '-o a.prof out'; do
        # shellcheck disable=SC2086 # a list of words
        run merge-profiles $arguments
        assert_status 2
    done
}

test_tinyprofiler_output_is_read_from_files_and_pipes() {
    run merge-profiles --format json "$TINY/mpi2.txt"
    assert_status 0
    assert_json "$OUT" '.ranks == 2 and .wall_s == {"min": 0.02155, "avg": 0.02158, "max": 0.0216}'
    assert_json "$OUT" '.zones[] | select(.name == "init data (level 0)") |
        .calls == 2 and .exclusive_s.min == 1.34e-06 and .inclusive_s.max == 0.001038'
    assert_json "$OUT" '[.regions[].name] == ["Diagnostics and IO", "TimeLoop"]'
    { head -c 100 /dev/zero && cat "$TINY/omp2.txt"; } >nfs.log
    run merge-profiles nfs.log
    assert_has "$OUT" 'demo::advance()'
    run merge-profiles <(cat nfs.log)
    assert_has "$OUT" 'demo::advance()'
    run merge-profiles <(tr '\n' '\r' <"$TINY/serial.txt")
    assert_has "$OUT" 'BEGIN REGION TimeLoop'
    run merge-profiles --format svg "$TINY/serial.txt"
    assert_status 1
    assert_has "$ERR" 'has no samples'
}

test_diff_matches_across_a_rebuild_and_fails_past_the_threshold() {
    cp "$PROGRAMS/known.c" app.c
    build_program app.c app
    record old -n 2 ./app
    # Every line moves, and the zone `save` gets much slower.
    { printf '\n\n\n' && sed 's/close(fd);/close(fd), sleep(2);/' "$PROGRAMS/known.c"; } >app.c
    build_program app.c app
    record new -n 2 ./app

    run merge-profiles --diff --format json old new
    assert_status 0
    assert_json "$OUT" '.rows[] | select(.name == "MPI_Send from exchange") | .calls == [10, 10]'
    run merge-profiles --diff --threshold 20% old new
    assert_status 1
    assert_has "$ERR" 'zone save grew by'
    assert_matches "$OUT" 'Zones, exclusive.[^
]* save
'
    run merge-profiles --diff --threshold 0 old old
    assert_status 0
}

test_scaling_orders_runs_by_size() {
    run merge-profiles --scaling --format json "$SUITE/nodes" "$SUITE/whole" "$TINY/serial.txt"
    assert_status 0
    assert_json "$OUT" '[.runs[].ranks] == [1, 2, 12] and .runs[0].efficiency == 1'
    run merge-profiles --scaling=weak "$SUITE/nodes" "$SUITE/whole"
    assert_matches "$OUT" ' 12 .* 6\.00 +100\.0% '
    run merge-profiles --scaling "$SUITE/whole"
    assert_status 1
    assert_has "$ERR" 'only one run'
}

run_tests "$@"
