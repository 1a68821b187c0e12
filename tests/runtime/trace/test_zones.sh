#!/usr/bin/env bash
# Zones, from the header through the saved profile to merge-profiles.
# shellcheck source=../../support/common.sh
source "$(dirname "$0")/../../support/common.sh"

PROGRAMS=$ROOT/tests/runtime/trace/programs

suite_setup() {
    read -ra FLAGS < <(pkg-config --cflags --libs rankwise)
    cc -O2 -pthread "$PROGRAMS/zones.c" -o zones "${FLAGS[@]}"
}

# assert_zone NAME FILTER: about that zone in the newest run.
assert_zone() {
    assert_json "$(merge-profiles --format json out)" ".zones[] | select(.name == \"$1\") | $2"
}

test_nested_times_add_up_and_recursion_is_counted_once() {
    run "$SUITE/zones" nested
    assert_zone recursive ".calls == 5 and .inclusive_s.max >= 0.05 and .inclusive_s.max <= $OUT - 0.029"
    assert_zone recursive '(.inclusive_s.max - .exclusive_s.max | fabs) < 1e-6'
    assert_zone outer ".exclusive_s.max >= 0.03 and .exclusive_s.max <= $OUT - 0.049"
    assert_zone outer ".inclusive_s.max >= 0.08 and .inclusive_s.max <= $OUT * 1.001"
}

test_144_threads_give_exact_totals() {
    run "$SUITE/zones" together
    assert_status 0
    assert_zone counted '.calls == 144000'
    assert_zone 'left by pthread_exit' '.calls == 144'
}

test_threads_that_have_ended_take_no_room() {
    run "$SUITE/zones" in-turn
    assert_zone counted '.calls == 500000'
    assertTrue 'less than a record a thread' "(($(cat out/latest/*.prof | wc -c) < 500 * 64))"
}

test_names_made_at_run_time_are_copied() {
    run "$SUITE/zones" named 3
    assert_json "$(merge-profiles --format json out)" '[.zones[].calls] == [2, 2, 2]'
}

test_names_past_the_limit_are_pooled_and_no_call_is_lost() {
    run "$SUITE/zones" named 6000
    assert_json "$(merge-profiles --format json out)" '[.zones[].calls] | add == 12000'
    assert_zone '(other zones)' '.calls > 0'
}

test_children_leave_no_profile_and_spare_the_parents() {
    run "$SUITE/zones" fork
    assertEquals 1 "$(find out -type f -name '*.prof' | wc -l)"
    assert_json "$(merge-profiles --format json out)" '[.zones[] | [.name, .calls]] == [["parent", 1]]'
}

test_a_zone_open_at_exit_is_counted_in_the_folder_where_the_run_began() {
    run "$SUITE/zones" exit
    assert_status 3
    assertEquals 'open: 1' "$OUT"
    assert_zone open '.inclusive_s.max >= 0.02 and .exclusive_s.max >= 0.02'
}

test_exceptions_close_zones() {
    c++ -O2 "$PROGRAMS/throwing.cpp" -o throwing "${FLAGS[@]}" && ./throwing
    assert_zone thrower '.calls == 3'
    assert_json "$(merge-profiles --format json out)" '.zones | map({(.name): .inclusive_s.max}) | add |
        .thrower + .handler < 1.001 * .main'
    assert_zone handler '.inclusive_s.max >= 0.3'
}

test_disabled_zones_need_no_library() {
    run cc -Wall -Wextra -Werror -DRANKWISE_DISABLE -I"$BUILD/include" -pthread "$PROGRAMS/zones.c"
    assert_status 0
    run ./a.out nested
    assertFalse 'nothing is recorded' '[ -e out ]'
}

test_ranks_agree_on_a_run_and_a_second_launch_is_another() {
    local launcher
    for launcher in mpirun mpirun mpiexec.mpich; do
        run "$launcher" -n 3 "$SUITE/zones" named 1
        assert_json "$(merge-profiles --format json out)" '.ranks == 3 and .zones[0].calls == 6'
    done
    assertEquals 3 "$(find out -mindepth 1 -type d | wc -l)"
}

test_a_run_name_used_twice_overwrites_nothing() {
    RANKWISE_RUN=mine RANKWISE_OUT='a b' "$SUITE/zones" named 1
    RANKWISE_RUN=mine RANKWISE_OUT='a b' "$SUITE/zones" named 2
    assert_json "$(merge-profiles --format json --run mine 'a b')" '.zones | length == 1'
    assert_json "$(merge-profiles --format json 'a b')" '.zones | length == 2'
}

test_an_unusable_folder_costs_one_warning_and_nothing_else() {
    touch file
    RANKWISE_OUT=file/out run "$SUITE/zones" exit
    assert_status 3
    assert_matches "$ERR" $'^rankwise: rank 0: nothing is saved in [^\n]*not a folder$'
}

test_a_file_size_limit_does_not_kill_the_program() {
    ERR=$(ulimit -f 0 && "$SUITE/zones" named 1 2>&1)
    assertEquals 0 $?
    assert_has "$ERR" 'limit on file size'
}

test_linked_and_preloaded_at_once_is_one_recorder() {
    local preload
    for preload in "$BUILD/lib/librankwise-mpi.so" "$BUILD/lib/librankwise.so $BUILD/lib/librankwise-mpi.so"; do
        rm -rf out
        run env LD_PRELOAD="$preload" "$SUITE/zones" exit
        assertEquals 'open: 1' "$OUT"
        assertEquals 1 "$(find out -type f -name '*.prof' | wc -l)"
        assert_zone open '.calls == 1'
    done
}

test_only_a_library_of_the_program_links_us() {
    cc -O2 -pthread -shared -fPIC -Dmain=library_main "$PROGRAMS/zones.c" -o libzones.so "${FLAGS[@]}"
    cc -x c - -o app -L. -lzones -Wl,-rpath,"$PWD" <<<'int library_main(int, char **);
        int main(int argc, char **argv) { return library_main(argc, argv); }'
    run ./app exit
    assert_status 3
    assert_zone open '.calls == 1'
}

run_tests "$@"
