#!/usr/bin/env bash
# What all commands have in common. It walks bin/, so a new one is covered on arrival.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"

COMMANDS=("$ROOT"/bin/*)
COMMANDS=("${COMMANDS[@]##*/}")

test_help_goes_to_stdout_and_has_an_example() {
    local command
    for command in "${COMMANDS[@]}"; do
        run "$command" --help
        assert_status 0
        assert_matches "$OUT" "^Usage: $command .*Example.*$command"
        assertEquals "$command" '' "$ERR$(ls)"
    done
}

test_versions_agree() {
    local command
    for command in "${COMMANDS[@]}"; do
        assertEquals "$command (Rankwise) $(pkg-config --modversion rankwise)" "$("$command" --version)"
    done
}

test_misuse_exits_2_and_says_so_on_stderr() {
    local command
    for command in "${COMMANDS[@]}"; do
        run "$command" --no-such-option
        assert_status 2
        assert_has "$ERR" no-such-option
        assertEquals "$command" '' "$OUT"
    done
}

test_a_short_option_means_the_same_everywhere() {
    local command pair help
    for command in "${COMMANDS[@]}"; do
        help=$("$command" --help)
        for pair in f:format e:exe r:ranks; do
            assertEquals "$command" "$(grep -E "^ +(-., )?--${pair#*:}=" <<<"$help")" \
                "$(grep -E "^ +-${pair%:*}, " <<<"$help")"
        done
    done
}

test_ranks_can_be_counted_as_for_mpirun() {
    run profile-ranks -np 2 --no-collect echo here
    assertEquals $'here\nhere' "$OUT"
}

test_options_are_completed() {
    local command
    # shellcheck source=../../share/completions/rankwise.bash
    source "$ROOT/share/completions/rankwise.bash"
    for command in "${COMMANDS[@]}"; do
        COMP_WORDS=("$command" --vers) COMP_CWORD=1
        _rankwise "$command"
        assertEquals "$command" --version "${COMPREPLY[*]}"
        assert_has "$(complete -p "$command")" _rankwise
    done
}

test_only_the_solver_loads_mpi() {
    local command
    for command in "${COMMANDS[@]}"; do
        [[ $command == solver ]] || assert_lacks "$(ldd "$ROOT/bin/$command")" libmpi
    done
}

run_tests "$@"
