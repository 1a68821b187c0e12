#!/usr/bin/env bash
# Slurm's shortest time limit takes about 90 s to strike, so `make test-time-limit` runs this.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

# shellcheck disable=SC2119 # no extra configuration
suite_setup() { cluster_start; }
suite_teardown() { cluster_stop; }

test_the_time_limit_is_told_from_a_cancel() {
    local way submit=(sbatch --quiet --nodes=2 --ntasks=2 --time=1)
    "${submit[@]}" --wrap="srun --mpi=pmix profile-ranks --out after stall straggler 1000"
    "${submit[@]}" --wrap="profile-ranks --out alone stall straggler 1000"
    cluster_wait 240
    for way in after alone; do
        assert_json "$(peek ranks $way/latest)" "all(.stop == \"time limit\" and .frames > 0) # $way"
    done
}

test_a_hang_under_the_scripts_own_mpirun_is_in_the_log() {
    sbatch --quiet --nodes=1 --ntasks=2 --time=1 --output=log \
        --wrap='mpirun -n 2 profile-ranks stall deadlock 0; echo survived'
    cluster_wait 240
    assert_matches "$(<log)" 'within seconds of its time limit.*deadlock: rank 0.*DUE TO TIME LIMIT'
    assertTrue 'a report' '[ -s out/latest/report.html ]'
}

run_tests "$@"
