#!/usr/bin/env bash
# A study's results: taking them, judging them, and showing them.
# shellcheck disable=SC2016 # quoted text here is for the job, or is expected of run-job
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# column NAME: that column of the sweep's CSV, as Python reads it.
column() {
    "${PYTHON:-/usr/bin/python3}" -c '
import csv, sys
print(*(row[sys.argv[1]] or "-" for row in csv.DictReader(open("out/s/cases.csv"))))' "$1"
}

test_worked_study_shows_second_order() {
    run run-job --local configs/convergence.yaml 'sweep.n=[16, 32, 64]'
    assert_status 0
    assert_json "$(<out/convergence/summary.json)" \
        '[.cases[].results.error] | [.[0] / .[1], .[1] / .[2]] | all(. > 3.9 and . < 4.1)'
    assert_matches "$(<out/convergence/report.html)" 'slope -(1\.9[89]|2\.0[01])'
    run merge-profiles --format json out/convergence/n=64-*/
    assert_json "$OUT" '.complete'
}

test_results_come_from_output_files_json_and_the_profile() {
    program app <<'END'
printf 'x = 1\r\nx = 5\r\n'
echo '{"zones": [{"name": "a", "t": 1}, {"name": "b", "t": 2.5}], "odd": NaN}' | tee "out.json"
echo 'energy   -1.5D+03 Ry' >step9.txt
printf 'energy\n  -0.123456789012345 Ry\n' >step10.txt
printf 'state: converged\n1.5+ = 7\n125 = 8\nx = 3'
END
    cat >job.yaml <<'END'
name: s
command: [./app]
sweep: {v: [1.5+]}
results:
  last: 'x = (\S+)'
  first: {pattern: '^x = (\d+)$', take: first}
  mean: {pattern: 'x = (\d+)', take: mean}
  count: {pattern: 'x =', take: count}
  ours: {pattern: 'Wall time', take: count}
  fortran: {file: step9.txt, pattern: 'energy\s+(\S+)'}
  newest: {file: 'step*.txt', pattern: 'energy\n\s*([-\d.]+)'}
  value: '^{v} = (\d)'
  state: {pattern: 'state: (\w+)', text: true}
  in_file: {file: out.json, json: 'zones[name=b].t'}
  in_output: {json: '$.zones[-2].t'}
  profiled: {profile: ranks}
END
    run run-job --local job.yaml
    assert_status 0
    assert_json "$(<out/s/summary.json)" '.cases[0].results == {last: 3, first: 1, mean: 3, count: 3, ours: 0,
        fortran: -1500, newest: -0.123456789012345, value: 7, state: "converged", in_file: 2.5, in_output: 1, profiled: 1}'
    assertEquals -0.123456789012345 "$(column newest)"
    assert_matches "$OUT" 'last +first.*converged'
}

test_a_bad_result_fails_its_case_and_changing_results_reruns_nothing() {
    write_note_program
    cat >job.yaml <<'END'
name: s
command: [bash, -c, '"$0" {v}; echo "lift {v}"; echo "drag 2"', ./note]
sweep: {v: [1.1, 1.2, nan, '****', '']}
profile: false
results:
  lift: {pattern: 'lift (\S+)', reference: 1, tolerance: 0.1}
END
    run run-job --local job.yaml
    assert_status 1
    assertEquals 'ok failed failed failed failed' "$(column outcome)"
    assertEquals '1.1 1.2 - - -' "$(column lift)"
    assert_has "$OUT" "result 'lift' is 1.2, which is 0.2 from its reference of 1; the tolerance is 0.1"
    assert_has "$OUT" "result 'lift' is NaN"
    assert_has "$OUT" "'****' is not a number"
    assert_has "$OUT" "nothing in the output matches 'lift (\S+)'"
    assert_has "$(cat out/s/v=nan-*/report.html)" 'is NaN'

    assert_runs 0 '' 'sweep.v=[1.1, 1.2]' results.lift.tolerance=25% 'results.drag=drag (\d)'
    assertEquals '2 2' "$(column drag)"
    assert_json "$(cat out/s/v=1_2-*/summary.json)" '.outcome == "ok"'
    assert_runs 1 '' 'sweep.v=[1.1, 1.2]' results.lift.max=1.15 results.lift.tolerance=1
    assert_has "$OUT" 'above its maximum of 1.15'
    assert_runs 1 1.2 'sweep.v=[1.1, 1.2]' results.lift.max=1.15 results.lift.tolerance=1
    assert_runs 0 '' sweep.v=nan results=
}

test_a_file_from_another_run_is_no_result() {
    echo 'x 1' >answer
    printf 'command: ["true"]\nresults: {x: {file: answer, pattern: "x (.)"}}\n' >job.yaml
    run run-job --local job.yaml
    assert_status 1
    assert_has "$OUT" 'answer is older than the case'
    run run-job --local job.yaml 'command=[sh, -c, echo x 2 >answer]'
    assert_json "$(<out/job/summary.json)" '.results.x == 2'
    echo 'x 3' >answer
    run run-job --local job.yaml 'command=[sh, -c, echo x 2 >answer]' results.y.file=answer 'results.y.pattern=x (.)'
    assert_has "$OUT" 'answer has changed since the case ended'
    assert_json "$(<out/job/summary.json)" '.results == {x: 2, y: null}'
}

test_each_case_has_its_own_result_file_though_an_old_one_lies_about() {
    echo old >answer
    cat >job.yaml <<'END'
name: s
steps: [{command: [sh, -c, 'echo x {n} >"$0"', answer]}]
sweep: {n: [1, 2]}
results: {x: {file: answer, pattern: 'x (.)'}}
END
    run run-job --local job.yaml
    assertEquals '1 2 old' "$(column x) $(<answer)"
}

test_repeats_give_medians_and_ranges() {
    write_note_program
    cat >job.yaml <<'END'
name: s
command: [bash, -c, '"$0" {n}; echo "y $(({n} * {repeat} ** 2))"', ./note]
sweep: {n: [1, -1]}
repeat: 3
profile: false
results: {y: 'y (\S+)'}
END
    assert_runs 0 '-1|-1|-1|1|1|1'
    assertEquals '4 -4,1 -9,9 -1,3 3' "$(column y),$(column y_min),$(column y_max),$(column repeats)"
    assert_has "$OUT" '4 (1 to 9)'
    assert_json "$(<out/s/summary.json)" '.cases[0] | .values == {n: "1"} and .spread.y.max == 9 and
        ([.repeats[].time_s] | sort[1]) == .time_s'
    assert_runs 0 '1' repeat=4 sweep.n=1
    assertEquals 6.5 "$(column y)"
}

test_bad_results_are_refused_before_the_queue() {
    local rule words
    while IFS='~' read -r rule words; do
        assert_refused 'job.yaml:3' "$words" <<<$'command: env\nresults:\n  '"$rule"
    done <<'END'
a: 'x = (\S+'~a ( is never closed
a: 'x = \S+'~needs ( ) around the value
a: '(x) = (\S+)'~has 2 ( ) groups
a: 'x.*?(\d+)'~lazy repeats
a: '((a{99}){99}){99}'~bad pattern
a: {json: 'a[0'}~a [ is never closed
a: {pattern: '(.)', step: solve}~no step called 'solve'
a: {pattern: '(.)', reference: 1}~needs a `tolerance`
a: {pattern: '(.)', min: 2, max: 1}~is above `max`
a: {pattern: '(.)', statistic: max}~cannot be used with `pattern`
a: {patern: '(.)'}~did you mean
ranks: '(.)'~has a column of that name
a: "x (\S+)"~single quotes
END
    sed -i 's/a: .*/a: x/' job.yaml
    run run-job --local --unchecked job.yaml
    assert_status 1
    assertFalse '[ -e out ]'
}

test_a_failure_in_setup_has_a_cause_and_a_report() {
    cat >job.yaml <<'END'
name: s
command: [echo, "--n={n}", "--password=hunter2"]
setup: [x=$(false; true), 'cat mesh{n}']
sweep: {n: {to: 12}}
END
    run run-job --local job.yaml
    assert_status 1
    local page
    page=$(<out/s/report.html)
    assert_has "$OUT" 'setup failed: `cat mesh1` exited with status 1; the log says "cat: mesh1: No such file'
    assert_has "$(cat out/s/n=1-*/report.html)" 'cat mesh1'
    assert_has "$page" 'cat: mesh12: No such file'
    assert_matches "$page" '<code>echo --n=12 [^<]*</code> <span>ended 2[0-9]{3}-'
    assert_matches "$page" '<code>run-job --local job.yaml</code> <span>started 2[0-9]{3}-'
    assert_lacks "$page" hunter2
    run run-job --local job.yaml sweep= setup='exit 9'
    assert_json "$(<out/latest/summary.json)" '.text | startswith("setup exited with status 9")'
    run run-job --local job.yaml sweep= setup='source ./venv/bin/activate'
    assert_has "$(<out/latest/report.html)" 'setup failed: `source ./venv/bin/activate` exited'
}

# made_up_sweep: the cases on stdin, as "RANKS THREADS SECONDS VALUE".
made_up_sweep() {
    local ranks threads seconds value cases=() i=0
    while read -r ranks threads seconds value; do
        mkdir -p out/s/c$((++i))
        echo "{\"name\": \"s\", \"state\": \"ok\", \"attempts\": 1, \"elapsed_s\": $seconds}" >out/s/c$i/status.json
        cases+=("{\"folder\": \"c$i\", \"ranks\": $ranks, \"threads\": $threads, \"values\": {\"mesh\": \"$value\"}}")
    done
    (IFS=, && echo "{\"version\": 1, \"name\": \"s\", \"cases\": [${cases[*]}]}") >out/s/sweep.json
    run collect-job out/s
    assert_status 0
}

test_long_values_are_cut_where_they_agree() {
    local long=/scratch/projects/aerodynamics/campaign-of-the-spring
    made_up_sweep <<END
1 1 1 $long/coarse/$long/wing-a.msh
1 1 1 $long/coarse/$long/wing-b.msh
1 1 1 $long/fine/$long/wing-a.msh
END
    assert_matches "$OUT" 'coarse.*wing-a.msh +ok.*coarse.*wing-b.msh +ok.*fine'
    assert_matches "$(<out/s/report.html)" '>[^<]*coarse[^<]*wing-b.msh<'
    assert_has "$(column mesh)" "$long/fine/$long/wing-a.msh"
    made_up_sweep <<<"1 1 1 $long --password=0123456789abcdefghijk-hunter1"$'\n'"1 1 1 $long --password=0123456789abcdefghijk-hunter2"
    assert_lacks "$(<out/s/report.html)" hunter
}

test_ranks_and_threads_give_a_line_for_each_number_of_threads() {
    made_up_sweep <<<$'1 1 8 m\n2 1 4 m\n4 1 2 m\n1 2 5 m\n2 2 3 m\n4 2 2 m'
    assertEquals '1 2 4 1.6 2.66667 4' "$(column speedup)"
    assertEquals 'lines of three points, in each of two plots' 4 \
        "$(grep -cE "<polyline class='s[01]' points='([0-9.,]+ ){3}'" out/s/report.html)"
    assert_has "$(<out/s/report.html)" 'mesh=m, threads=2'
}

run_tests "$@"
