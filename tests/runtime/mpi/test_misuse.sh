#!/usr/bin/env bash
# Mistakes in the use of MPI are named at their lines, and correct programs are left alone.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# check SOURCE RANKS ARGUMENT [OPTION]...: run it under profile-ranks, and read the summary.
check() {
    local program=$SUITE/$1.$FAMILY
    SOURCE=$PROGRAMS/$1
    [[ -x $program ]] || { build "$1" -O0 && mv app "$program"; }
    run profile-ranks "${@:4}" -n "$2" "$program" "$3"
    SUMMARY=$(<out/latest/summary.json)
}

# line_of MARK: "FILE:LINE"
line_of() {
    site "@$1" | tr -d '"'
}

misuses() {
    jq -r '.text, (.findings[] | select(.kind | startswith("mpi_")) | .text)' <<<"$SUMMARY"
}

# finds KIND MARK RANKS TEXT: there is such a finding at that line, whose text has TEXT.
finds() {
    local found
    found=$(jq -r --arg kind "$1" --argjson line "$(line_of "$2" | cut -d: -f2)" '.findings[] |
        select(.kind == $kind and .where.line == $line) | "\(.ranks | tojson) \(.text)"' <<<"$SUMMARY")
    assertEquals "$1 at @$2, in: $(misuses)" "$3" "${found%% *}"
    assert_has "$found" "$4"
}

finds_in_all() {
    assertEquals "$(misuses)" "$1" "$(jq '[.findings[] | select(.kind | startswith("mpi_"))] | length' <<<"$SUMMARY")"
}

verdict_is_at() {
    assert_json "$SUMMARY" ".outcome == \"crashed\" and .where.line == $(line_of "$1" | cut -d: -f2)"
}

both_mistakes_are_found_in_a_run_that_ends_well() {
    check misuse.c 3 quiet
    assert_status 0
    assert_json "$SUMMARY" '.outcome == "ok"'
    finds mpi_request_leak unwaited '[0]' '5 requests'
    finds mpi_unreceived unreceived '[0]' 'Rank 2 never received 1 message with tag 77'
    finds mpi_collective_mismatch operator '[2]' 'operator'
    finds mpi_collective_mismatch extra '[1]' 'made 2'
    finds mpi_communicator_leak pile '[0,1,2]' '300 communicators'
    finds mpi_nan nan '[1]' 'in call number 70 of'
    finds_in_all 6
    assert_has "$ERR" "$(line_of unreceived)"
}

test_the_checks_can_be_turned_off() {
    use_mpi openmpi
    RANKWISE_OFF=checks check misuse.c 3 quiet --check-mpi
    assert_status 0
    finds_in_all 0
}

both_check_mpi_finds_types_buffers_and_order() {
    check misuse.c 3 strict --check-mpi
    assert_status 0
    finds mpi_type_mismatch pair_received '[1]' "$(line_of pair_sent) sends MPI_FLOAT, at byte 4"
    finds mpi_type_leak type_leak '[0,1,2]' '1 datatype'
    finds mpi_buffer_type not_float '[0]' 'has int there'
    finds mpi_buffer_too_small too_small '[1]' 'room for only 8'
    finds mpi_buffer_changed changed '[0]' 'MPI_Wait'
    finds mpi_buffer_freed freed '[0]' "freed its buffer at misuse.c:$(($(line_of freed | cut -d: -f2) + 1))"
    finds mpi_buffer_overlap overlap '[1]' 'pending MPI_Irecv'
    finds mpi_access_conflict conflict '[2]' 'byte 8 of rank 0'
    finds mpi_wildcard_race race '[0]' "rank 2's MPI_Send"
    finds mpi_wildcard_race tag_race '[0]' 'in vain'
    finds mpi_hidden_deadlock buffered '[0,1]' 'MPI buffered a send'
    finds_in_all 11
}

both_correct_code_gets_no_finding() {
    check misuse.c 3 correct --check-mpi
    assert_status 0
    finds_in_all 0
    assert_lacks "$SUMMARY" 'MPI checks:'
}

both_a_truncation_names_both_lines_and_sizes() {
    check misuse.c 3 truncate
    verdict_is_at short_receive
    finds mpi_truncated short_receive '[1]' "800 bytes, but rank 0's MPI_Isend at $(line_of long_send) sent 960"
}

both_a_fault_in_a_pending_buffer_names_its_call() {
    check misuse.c 3 unmap
    verdict_is_at unmapped
}

test_the_line_that_used_up_the_communicators_is_the_verdict() {
    use_mpi mpich
    check misuse.c 1 exhaust
    verdict_is_at exhausting
}

both_an_error_on_a_window_is_an_mpi_error() {
    check misuse.c 2 no_target
    verdict_is_at bad_put
    assert_matches "$SUMMARY" '[Ii]nvalid rank|no such rank|not a rank'
}

test_an_exposure_that_is_never_waited_for_is_found() {
    use_mpi openmpi
    check misuse_windows.c 2 unwaited --check-mpi
    finds mpi_epoch posted '[0,1]' 'not closed before the MPI_Win_free'
}

both_an_access_outside_an_epoch_is_found() {
    check misuse.c 2 no_epoch --check-mpi
    finds mpi_epoch bad_put '[0]' 'outside any epoch'
}

test_collectives_are_compared_in_a_job_that_was_killed() {
    use_mpi openmpi
    check misuse.c 3 killed
    finds mpi_collective_mismatch before_kill '[1]' 'operator'
}

both_fortran_is_checked_too() {
    check misuse.f90 2 '' --check-mpi
    assert_status 0
    finds mpi_request_leak receive '[1]' '5 requests'
    finds mpi_type_mismatch receive '[0,1]' "MPI_INTEGER, where rank 1's MPI_Send at $(line_of send) sends MPI_REAL8"
    finds mpi_infinity sum '[0]' '--trap-fpe'
    finds mpi_collective_mismatch root '[1]' 'with root 1'
    finds_in_all 4
}

both_fortran_2008_gets_each_kind_of_finding() {
    check misuse_f08.f90 2 '' --check-mpi
    assert_status 0
    finds mpi_type_leak type_leak '[0,1]' '1 datatype'
    finds mpi_collective_mismatch operator '[1]' 'MPI_MAX'
    finds mpi_buffer_changed changed '[0]' 'MPI_Wait'
    finds mpi_buffer_type not_integer '[0]' 'reals'
    finds mpi_buffer_overlap overlap '[1]' 'pending MPI_Irecv'
    finds mpi_access_conflict conflict '[1]' 'byte 8 of rank 0'
    finds mpi_hidden_deadlock buffered '[0,1]' 'MPI buffered a send'
    finds mpi_buffer_too_small too_small '[0,1]' 'room for only 4'
    finds mpi_unreceived unreceived '[0]' 'tag 77'
    finds mpi_request_leak unwaited '[1]' '1 request made by the MPI_Isend'
    finds_in_all 10
    assert_lacks "$SUMMARY" 'MPI checks:'
}

test_python_gets_each_kind_of_finding_at_its_own_lines() {
    use_mpi openmpi
    SOURCE=$PROGRAMS/misuse.py
    run profile-ranks --check-mpi -n 2 /usr/bin/python3 "$SOURCE"
    SUMMARY=$(<out/latest/summary.json)
    assert_status 0
    finds mpi_collective_mismatch 'operator' '[1]' 'MPI_MAX'
    finds mpi_nan nan '[1]' 'first NaN'
    finds mpi_buffer_changed changed '[0]' 'MPI_Wait'
    finds mpi_request_leak unwaited '[0]' '1 request'
    finds mpi_type_mismatch type '[1]' 'MPI_DOUBLE'
    finds mpi_access_conflict conflict '[1]' 'byte 8 of rank 0'
    finds mpi_hidden_deadlock buffered '[0,1]' 'MPI buffered a send'
    finds mpi_unreceived unreceived '[0]' 'tag 77'
    finds_in_all 8
}

both_windows_and_pending_receives() {
    check misuse_windows.c 3 wrong --check-mpi
    assert_status 0
    finds mpi_buffer_changed written_get '[1]' 'wrote to its receive buffer'
    finds mpi_buffer_changed written_receive '[1]' 'wrote to its receive buffer'
    finds mpi_access_conflict into_window '[1]' 'the local buffer of rank 1'
    finds mpi_access_conflict shared '[2]' 'under shared locks'
    finds mpi_access_conflict unflushed '[0]' 'in the same epoch'
    finds mpi_buffer_freed freed_window '[0,1,2]' 'still in use'
    finds_in_all 6

    check misuse_windows.c 3 correct --check-mpi
    assert_status 0
    finds_in_all 0
    assert_has "$(merge-profiles out/latest)" 'call MPI_Win_free first'
}

both_sends_that_finish_at_once_are_told_apart() {
    check misuse.c 1 pages
    finds mpi_request_leak last_page '[0]' "$(line_of last_page) was never"
}

both_threads_that_all_communicate() {
    check misuse_threads.c 2 wrong --check-mpi
    assert_status 0
    finds mpi_collective_mismatch reduction '[1]' 'operator'
    finds mpi_nan reduction '[0]' 'first NaN'
    finds mpi_buffer_changed changed '[0]' 'MPI_Wait'
    finds mpi_unreceived unreceived '[0]' 'tag 77'
    finds mpi_type_mismatch type '[0]' 'MPI_FLOAT'
    finds mpi_request_leak unwaited '[1]' '1 request'
    finds_in_all 6

    check misuse_threads.c 2 correct
    assert_status 0
    finds_in_all 0
}

run_mpi_tests "$@"
