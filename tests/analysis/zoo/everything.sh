#!/usr/bin/env bash
# Every planted fault in every way. CASES and WAYS, as regular expressions, pick some.
source "$(dirname "$0")/../../support/common.sh"
source "$ROOT/tests/analysis/zoo/zoo.sh"

try_all_with() {
    local name way pairs=()
    for name in $(zoo_cases '' | grep -E "${CASES-}"); do
        for way in O{0,2}-"$1"; do
            [[ ! $way =~ ${WAYS:-.} ]] || pairs+=("$name" "$way")
        done
    done
    echo "$((${#pairs[@]} / 2)) runs"
    ((${#pairs[@]} == 0)) || zoo_try "${pairs[@]}"
}

test_profile_ranks_under_mpirun() { try_all_with profile-mpirun; }
test_profile_ranks_under_srun() { try_all_with profile-srun; }
test_debug_ranks_under_mpirun() { try_all_with debug-mpirun; }
test_debug_ranks_under_srun() { try_all_with debug-srun; }

run_tests "$@"
