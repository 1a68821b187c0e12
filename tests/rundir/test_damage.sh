#!/usr/bin/env bash
# Damage to a rank's tables, in memory or on disk, costs that rank alone and is said.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"

SOURCE=$ROOT/tests/rundir/programs/scribble.c

suite_setup() {
    mpicc -g -O1 "$SOURCE" -o scribble
}

# The calls of MPI_Barrier in the profile on stdin, of which each rank makes two.
barriers() {
    jq '.mpi[] | select(.name == "MPI_Barrier") | .calls'
}

test_a_rank_that_writes_over_its_tables_and_crashes_is_the_one_named() {
    local place line
    line=$(grep -n 'int \*)NULL' "$SOURCE" | cut -d: -f1)
    for place in head table; do
        run profile-ranks -n 2 --run $place "$SUITE/scribble" $place crash
        assert_json "$(<out/$place/summary.json)" '.outcome == "crashed" and .ranks_at_fault == [1]'
        assert_has "$(jq -r .text out/$place/summary.json)" "scribble.c:$line"
        run merge-profiles --format json out/$place
        assert_status 0
        assert_has "$ERR" "rank 1 wrote over Rankwise's tables"
        assert_has "$OUT" MPI_Barrier
    done
}

test_a_rank_that_writes_over_its_tables_can_still_finish() {
    local place
    for place in head table; do
        run profile-ranks -n 2 --run $place "$SUITE/scribble" $place finish
        assert_status 0
        assert_json "$(<out/$place/summary.json)" '.outcome == "ok"'
        assert_has "$OUT$ERR" "rank 1 wrote over Rankwise's tables"
    done
}

test_a_flipped_bit_costs_one_rank() {
    run profile-ranks -n 2 --run good "$SUITE/scribble" nothing finish
    local profile=(out/good/*.prof)
    perl -0777 -pi -e 'substr($_, -64, 1) ^= "\x40"' "${profile[0]}"
    run merge-profiles --format json out/good
    assert_status 0
    assert_matches "$ERR" "\.prof: rank [01]'s tables are damaged, and it is left out"
    assertEquals 2 "$(barriers <<<"$OUT")"
    run collect-job out/good
    assert_json "$(<out/good/summary.json)" '.outcome == "ok"'
}

test_ranks_are_supervised_under_a_low_limit_on_file_size() {
    run bash -c 'ulimit -f 2048 && profile-ranks sh -c "kill -KILL \$\$"'
    assert_json "$(<out/latest/summary.json)" '.ranks_at_fault == [0]'
    assertEquals "$(uname -n).prof" "$(cd out/latest && echo *.prof)"
}

test_a_profile_of_each_version_opens_whole() {
    local sample
    for sample in "$ROOT"/tests/data/profile_v*; do
        run merge-profiles --format json "$sample"
        assert_status 0
        assertEquals "$sample" '' "$ERR"
        assert_json "$OUT" '.mpi | length > 0'
    done
    assertEquals 4 "$(merge-profiles --format json "$ROOT/tests/data/profile_v2" | barriers)"
}

run_tests "$@"
