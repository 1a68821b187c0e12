#!/usr/bin/env bash
# run-job --from: each script is run by sbatch as it is and as a config, which must do the same.
# shellcheck disable=SC2016 # quoted text here is for the job, or is expected of run-job
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_setup() { cluster_start; }
suite_teardown() { cluster_stop; }
case_teardown() { cluster_cancel_all; }

# assert_does_the_same <SCRIPT: sets CONFIG.
assert_does_the_same() {
    mkdir plain config
    { echo '#!/bin/bash' && cat; } >plain/job.slurm
    program plain/app <<'END'
printf '%s\n' "$(printf '<%s>' "$SLURM_PROCID/$SLURM_NTASKS" "${MODE-}" "$@")" >>"$SLURM_SUBMIT_DIR/seen"
[[ $1 != read ]] || cat
END
    echo input >plain/in
    cp plain/{app,in} config
    sed 's/$/\r/' plain/job.slurm >windows.slurm
    run run-job --from windows.slurm
    assert_status 0
    CONFIG=$OUT
    echo "$CONFIG" >config/job.yaml
    (cd plain && sbatch --quiet job.slurm)
    run env -C config run-job --wait job.yaml
    assert_status 0
    cluster_wait
    assertTrue '[ -s plain/seen ]'
    assertEquals "$CONFIG" "$(sort plain/seen)" "$(sort config/seen)"
}

test_one_launch() {
    assert_does_the_same <<'END'
#SBATCH -J "my job" -N2   # two nodes
#SBATCH --tasks-per-node 2 --time=5 -o log.%j
#SBATCH --mail-t=NONE
export MODE='a b'
#SBATCH --ntasks=1
cd $SLURM_SUBMIT_DIR
srun --cpu-bind=none ./app read 'it''s' "" 1.10 \
    '$(touch pwned)' <in >result
echo "done at $(date)"
END
    assertEquals "$(cat plain/result)" "$(cat config/result)"
    assert_has "$CONFIG" 'name: my job'
    assert_has "$CONFIG" $'command:\n- ./app\n- read'
    assert_has "$CONFIG" 'ntasks-per-node: 2'
    assert_has "$CONFIG" 'Line 6 is left out, as Slurm ignores it'
}

test_several_launches_become_steps() {
    assert_does_the_same <<'END'
#SBATCH -n 4
SIZE=8
mkdir -p run
cat >run/deck <<EOF
size $SIZE
EOF
srun -n 1 ./app mesh $SIZE
cd run
export MODE=late
srun -n $SLURM_NTASKS ../app solve
for i in 1 2; do
    echo "post $i $(<deck)" >>../seen
done
END
    assert_matches "$CONFIG" 'steps:.*1-mkdir.*2-.*3-app.*4-shell'
}

test_profile_ranks_in_the_script_is_not_run_twice() {
    assert_does_the_same <<'END'
#SBATCH -n 3
profile-ranks -n 2 --hang-timeout 600 --sample-hz=10 ./app first
srun profile-ranks --core ./app second
END
    assert_lacks "$CONFIG" profile-ranks
    assert_matches "$CONFIG" '1-app.*hang-timeout: 600.*sample-hz: 10.*2-app.*core: true'

    printf '%s\n' '#!/bin/bash' 'debug-ranks -r 0,1 -n 2 -x fpe ./app' >job.slurm
    assert_has "$(run-job --from job.slurm)" $'debug:\n  ranks: 0,1\n  control: fpe'
    printf '%s\n' '#!/bin/bash' 'profile-ranks --run first ./app' >job.slurm
    assert_has "$(run-job --from job.slurm)" $'launcher: none\nprofile: false'
}

test_an_array_becomes_a_sweep() {
    assert_does_the_same <<'END'
#SBATCH --array=1,4-8:4%2
NAME=$(echo case$SLURM_ARRAY_TASK_ID)
srun ./app "$NAME"
END
    assert_has "$CONFIG" 'at_once: 2'
}

test_what_steps_cannot_say_runs_as_it_is() {
    assert_does_the_same <<'END'
#SBATCH -n2
for i in 1 2; do
    srun --exact -n 1 ./app $i &
done
wait
END
    assert_has "$CONFIG" 'launcher: none'
}

test_bad_scripts_are_refused_with_their_lines() {
    local text words
    while IFS='|' read -r text words; do
        printf '%b\n' "$text" >job.slurm
        run run-job --from job.slurm
        assert_status 1
        assert_has "$OUT$ERR" "run-job: job.slurm$words"
    done <<'END'
#!/bin/bash\n#SBATCH --nodez=2\nenv|:2: '--nodez=2' is not an option
#!/bin/bash\n\n#SBATCH -J "a\nenv|:3: a " is never closed
#!/bin/bash\n#SBATCH hetjob\nenv|:2: run-job does not support heterogeneous
#!/bin/bash\n#SBATCH -a 5-1\nenv|:2: array: expected
#!/bin/bash\n#SBATCH -n 1|: the script runs no command
#!/usr/bin/python3\nprint()|:1: only scripts for bash
END
}

run_tests "$@"
