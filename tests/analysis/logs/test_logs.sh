#!/usr/bin/env bash
# parse-backtrace on the logs of jobs that ran without Rankwise.
source "$(dirname "$0")/../../support/common.sh"

LOGS=$ROOT/tests/data/logs

# summary FILE...: the outcome, the ranks at fault and the text.
summary() {
    parse-backtrace --format json "$@" 2>/dev/null | jq -r '"\(.outcome) \(.ranks_at_fault | tojson) \(.text)"'
}

# progress MEGABYTES
progress() {
    yes 'step 1234  t = 1.25e-03  Error: 3.2e-05' | head -n $(($1 * 25000))
}

test_each_log_gets_its_verdict() {
    local log outcome ranks text found
    while IFS='|' read -r log outcome ranks text; do
        found=$(summary "$LOGS/${log% }")
        [[ $found == "${outcome# }${ranks# }"* && ${found#*] } =~ ${text# } ]] || fail "$log: $found"
    done < <(grep -v '^#' "$LOGS/expected.txt")
}

test_those_that_were_only_stopped_are_told_apart() {
    run parse-backtrace "$LOGS/intel-forrtl.log"
    assert_has "$OUT" 'not at fault, only stopped afterwards: ranks 7,40'
    run parse-backtrace --format json "$LOGS/amrex-bt-scattered"
    assert_json "$OUT" '[.groups[].at_fault] == [false, false, false] and .where == null'
}

test_any_label_gives_the_same_verdict() {
    local label expected
    sed 's/^[^ ]* 162: \?//; $d' "$LOGS/pals-label-gfortran.log" >bare
    expected=$(summary "$LOGS/pals-label-gfortran.log")
    for label in '162: ' '[1,162]<stderr>:' '[162] ' 'nid7 162: ' '[rank162]: ' '1: 162: '; do
        awk -v label="$label" '{ print label $0; print "  7: step " NR }' bare >labelled
        assertEquals "$label" "$expected" "$(summary labelled)"
    done
}

test_a_failure_is_found_wherever_it_lies_in_a_large_log() {
    local log expected
    progress 1 >filler
    for log in "$LOGS"/*.log; do
        [[ $log == *pasted* ]] && continue
        expected=$(summary "$log")
        # The offset moves the failure across the reader's blocks.
        { head -n $((7000 + $(wc -c <"$log") % 400)) filler && cat "$log" filler; } >large.log
        assertEquals "$log" "$expected" "$(summary large.log)"
    done
    assertEquals "$expected" "$(summary - < <(cat large.log))"
}

test_a_traceback_that_the_program_outlived_gives_way() {
    { head -n 11 "$LOGS/python-interleaved.log" && progress 1 && cat "$LOGS/mvapich-signal.log"; } >job.log
    assert_matches "$(summary job.log)" '^crashed \[7\] SIGSEGV'
}

test_stdout_and_stderr_may_be_apart() {
    head -n 1 "$LOGS/cray-abort.log" >job.out
    tail -n +2 "$LOGS/cray-abort.log" >job.err
    assertEquals "$(summary "$LOGS/cray-abort.log")" "$(summary job.err job.out)"
    assertEquals "$(summary "$LOGS/cray-abort.log")" "$(summary .)"
}

test_a_healthy_log_has_no_verdict() {
    { progress 1 && echo 'Total failed: 3, cannot be helped' &&
        echo 'job.sh: line 9:  4711 Terminated              ./monitor'; } >job.log
    run parse-backtrace job.log
    assert_status 1
    assert_has "$ERR" 'no message about a failure'
}

test_endless_input_is_refused() {
    run timeout 60 parse-backtrace /dev/zero
    assert_status 1
    assert_has "$ERR" '/dev/zero: a device'
    run timeout 100 prlimit --as=200000000 parse-backtrace - < <(cat "$LOGS/slurm-oom.log" && yes "$(seq 100)")
    assert_status 1
    assert_has "$ERR" 'limit of 2 GiB'
    assert_has "$OUT" 'out of memory'
}

test_a_user_and_a_site_can_add_messages() {
    printf '%s\n' 'OCEAN: layer 3 has collapsed' 'step 9' >job.log
    printf '%s\r\n' 'messages:' "- pattern: '^OCEAN: layer (\d+)'" '  kind: Numerical' "  advice: thicken layer \$1" >site.yaml
    run parse-backtrace job.log
    assert_status 1
    RANKWISE_MESSAGES=$PWD/site.yaml run parse-backtrace job.log
    assert_matches "$OUT" '^OCEAN: layer 3 has collapsed.*thicken layer 3'
    mkdir -p config/rankwise && sed s/thicken/merge/ site.yaml >config/rankwise/messages.yaml
    RANKWISE_MESSAGES=$PWD/site.yaml XDG_CONFIG_HOME=$PWD/config run parse-backtrace job.log
    assert_has "$OUT" 'merge layer 3'
}

test_a_pattern_pasted_with_no_break_spaces_matches() {
    printf '%s\n' 'OCEAN: layer 3 has collapsed' >job.log
    printf '%s\n' 'messages:' $'- pattern: layer\xc2\xa03' '  advice: thicken it' >pasted.yaml
    run parse-backtrace --messages pasted.yaml job.log
    assert_has "$OUT" 'thicken it'
}

test_a_mistake_in_a_catalogue_is_named_by_its_line() {
    local entry
    for entry in "patern: x|3: .*pattern" "pattern: '(x'|3: .*never closed" "{pattern: x, kind: nope}|3: .*kind" \
        "{pattern: x, advice: \$2}|3: .*0 \( \) groups" "{pattern: x, quote: it broke}|3: .*only groups"; do
        printf '%s\n' 'messages:' '- pattern: fine' "- ${entry%|*}" >bad.yaml
        run parse-backtrace --messages bad.yaml "$LOGS/quota.log"
        assert_status 1
        assert_matches "$ERR" "bad.yaml:${entry#*|}"
    done
    RANKWISE_MESSAGES=bad.yaml run parse-backtrace "$LOGS/quota.log"
    assert_status 0
    assert_has "$OUT" 'Disk quota exceeded'
    assert_has "$ERR" 'left out: bad.yaml:3'
}

run_tests "$@"
