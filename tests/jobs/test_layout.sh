#!/usr/bin/env bash
# Tasks, CPUs and GPUs, against what a real Slurm gives. Its GPUs are empty files.
# shellcheck disable=SC2016 # quoted text here is for the job, or is expected of run-job
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_setup() { CLUSTER_GPUS=2 cluster_start; }
suite_teardown() { cluster_stop; }
case_teardown() { cluster_cancel_all; }

test_task_counts_are_those_of_sbatch() {
    local options all=() i=0 option
    while read -ra options; do
        all+=("${options[*]}")
        sbatch --quiet --output="tasks$i" "${options[@]/#/--}" --wrap='srun echo | wc -l' </dev/null
        { echo $'command: [env]\nslurm:' && for option in "${options[@]}"; do echo "  ${option/=/: }"; done; } >"job$i.yaml"
        ((i += 1))
    done <<'END'
nodes=2
nodes=2 tasks-per-node=3
nodelist=n[1-2] ntasks-per-node=2
nodelist=n1,n2
nodes=2 ntasks=3 ntasks-per-node=4
nodes=2 gpus-per-node=2 ntasks-per-gpu=1
nodes=2 gres=gpu:2 ntasks-per-gpu=2
nodes=2 gres=gpu ntasks-per-tres=3
gpus=2 ntasks-per-gpu=2
gpus=4 gpus-per-task=1
nodes=2 gres=gpu:2 gpus-per-task=1
nodes=2 gpus-per-task=2
nodes=1 gpus=2 cpus-per-gpu=2
nodes=2 sockets-per-node=2
nodes=1 extra-node-info=3:1
nodes=2 threads-per-core=1 ntasks-per-core=1
END
    cluster_wait
    for i in "${!all[@]}"; do
        run run-job "job$i.yaml" slurm.hold=true
        assert_status 0
        assertEquals "${all[i]}" "$(tail -n 1 "tasks$i")" "$(sed -n 's/^#SBATCH --ntasks=//p' out/latest/job.sh)"
    done
}

test_short_names_and_extras_count_too() {
    printf 'command: [env]\nslurm: {N: 2, -c: 2, extra: [--tasks-per-node=2]}\n' >job.yaml
    run run-job --dry-run job.yaml
    assert_has "$OUT" '4 tasks of 2 CPUs on 2 nodes'
    assert_refused 'given twice' <<<$'command: [env]\nslurm:\n  ntasks-per-node: 1\n  tasks_per_node: 2'
}

# No case can end until all four have begun.
test_packed_cases_share_the_gpus() {
    local request
    program app <<END
echo "\$SLURM_GPUS_ON_NODE" >"$PWD/began\$1"
until [[ \$(cat "$PWD"/began? | wc -l) == 4 ]]; do sleep 0.05; done
END
    printf 'command: [./app, "{i}"]\nsweep: {i: {to: 4}}\npack: true\nat_once: 4\nprofile: false\n' >job.yaml
    for request in 'nodes=2 gres=gpu:2' 'nodes=2 gpus-per-node=2 ntasks-per-gpu=1' 'gpus=4 gpus-per-task=1'; do
        read -ra request <<<"$request"
        rm -rf out began?
        RUN_LIMIT=60 run run-job --wait job.yaml "${request[@]/#/slurm.}"
        assert_status 0
        assertEquals "${request[*]}" '1 1 1 1' "$(cat began? | xargs)"
    done
}

test_steps_of_different_shapes_fit_one_allocation() {
    program app <<END
[[ \${SLURM_STEP_ID-} ]] || { echo "\$1 alone \$OMP_NUM_THREADS" >>"$PWD/ran"; exit; }
((SLURM_PROCID)) || echo "\$1 \$SLURM_NTASKS\$(scontrol show step \$SLURM_JOB_ID.\$SLURM_STEP_ID | grep -o ' CPUs=[0-9]*')" >>"$PWD/ran"
END
    cat >job.yaml <<'END'
steps:
  - {name: mesh, threads: 2, command: [./app, mesh]}
  - {name: flat, ranks: 8, command: [./app, flat]}
  - {name: hybrid, ranks: 3, threads: 2, command: [./app, hybrid]}
  - {name: one, ranks: 1, command: [./app, one]}
slurm: {nodes: 2}
END
    run run-job --wait job.yaml
    assert_status 0
    assertEquals 'mesh alone 2|flat 8 CPUs=8|hybrid 3 CPUs=6|one 1 CPUs=1' "$(paste -sd '|' ran)"
    assert_lacks "$OUT" 'srun:'
}

run_tests "$@"
