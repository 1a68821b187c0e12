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

run_tests "$@"
