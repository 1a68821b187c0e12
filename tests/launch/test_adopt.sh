#!/usr/bin/env bash
# One line puts a script's launches under profile-ranks.
# shellcheck disable=SC2016 # the scripts' own shells expand these
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"
ADOPT='eval "$(profile-ranks --adopt)"'

suite_teardown() { cluster_stop; }

# What a launcher is given for the command LINE, with W for our part.
rewritten() {
    local name
    mkdir -p fake sub
    for name in fake/{srun,mpirun,mpiexec,orted} app sub/inner; do
        printf '#!/bin/sh\necho "${0##*/}" "$@"\n' >"$name" && chmod +x "$name"
    done
    PATH=$PWD/fake:$PATH bash -c "$ADOPT; $1" | sed "s|$ROOT/bin/profile-ranks --out=$PWD/out|W|g"
}

test_the_program_is_found_however_the_options_are_written() {
    local line
    while read -r line; do
        assertEquals "$line" "$(rewritten "${line//W /}")"
    done <<'END'
srun W ./app -n 3 --label
srun -n4 -N 2 -lu --mpi pmix --cpu-bind=cores --exclusive W app x
srun --ntasks-per-n 2 --kill-on-bad --site-plugin=on -K1 -J app -- W ./app
srun --chdir sub W ./inner
srun -n 1 W ./app a : -n 2 --mem 1G W true
mpirun -np 2 --mca btl self -x A=1 --map-by ppr:2:node --bind-to=core W ./app -np 7
mpirun -4 -wdir sub W ./inner : -n 1 W true
mpiexec -n 2 -genv A 1 -env B=2 -ppn 1 -f hosts -l W ./app
END
}

test_what_is_not_understood_or_not_ours_runs_untouched() {
    local line
    while read -r line; do
        assertEquals "$line" "$(rewritten "$line")"
    done <<'END'
srun
srun --version
srun --site-plugin app ./app
srun --pty bash
srun --multi-prog app
srun --bcast=/tmp/app ./app
srun --jobid 7 --overlap ./app
srun -n 2 ./absent
srun -n 2 profile-ranks --trace ./app
srun -n 2 numactl -l debug-ranks ./app
srun --ntasks-per-node=1 orted
mpirun --app app
mpirun -n 1 ./app : --unheard-of ./app
END
    assertEquals 'srun ./app' "$(rewritten 'RANKWISE_ADOPT=0 srun ./app')"
    assertEquals 'srun ./app' "$(rewritten 'RANKWISE_ADOPT_OPTIONS=--nonsense srun ./app' 2>/dev/null)"
    assertEquals 'srun W --trace ./app' "$(rewritten 'RANKWISE_ADOPT_OPTIONS=--trace srun ./app')"
}

test_it_outlasts_a_later_module_and_leaves_the_shell_as_it_was() {
    assertEquals 'mpirun W ./app' "$(rewritten 'PATH=$PWD/fake:$PATH; mpirun ./app')"
    assertEquals 'mpirun W ./app' "$(rewritten 'timeout 20 sh -c "mpirun ./app"')"
    assertEquals '3 b' "$(rewritten 'set -eu; (exit 3) || { s=$?; : b; echo $s $_; }')"
    assertEquals "$PATH" "$(bash -c "$ADOPT; mpirun -n 1 printenv PATH" 2>/dev/null | sed 's|^/usr/bin:||')"
}

test_each_step_of_an_adopted_batch_script_is_recorded() {
    # shellcheck disable=SC2119 # no extra configuration
    cluster_start
    cat >job <<END
#!/bin/bash
#SBATCH --nodes=2 --ntasks=2 --output=log --error=errors
$ADOPT
srun --mpi=pmix act
mpirun -np 2 act
srun --mpi=pmix -n2 act crash 1
END
    sbatch --quiet job
    cluster_wait
    assertEquals "$(<log)" 4 "$(wc -l <log)"
    assertEquals "$(<errors)" 3 "$(grep -c '^Rankwise: ' errors)"
    assert_json "$(collect-job --format json out)" \
        '.outcome == "crashed" and [.steps[].outcome] == ["ok", "ok", "crashed"]'
}

run_tests "$@"
