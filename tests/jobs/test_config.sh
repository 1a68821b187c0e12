#!/usr/bin/env bash
# What run-job makes of a config, with no Slurm and nothing run.
# shellcheck disable=SC2016 # quoted text here is for the job, or is expected of run-job
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# dry_run [ARGUMENT]... <CONFIG
dry_run() {
    cat >job.yaml
    run run-job --dry-run job.yaml "$@"
    assert_status 0
}

test_dry_run_needs_no_slurm_and_writes_nothing() {
    mkdir tools && ln -s "$(command -v bash)" "$(command -v env)" tools
    echo 'command: [env]' >job.yaml
    run env PATH="$PWD/tools" "$ROOT/bin/run-job" --dry-run job.yaml
    assert_status 0
    assert_has "$OUT" '#SBATCH --job-name=job'
    assertFalse '[ -e out ]'

    run env PATH="$PWD/tools" "$ROOT/bin/run-job" job.yaml
    assert_status 1
    assert_has "$ERR" 'without Slurm, use --local'
    assertFalse 'it must not run here unasked' '[ -e out ]'
}

test_examples_are_valid_and_give_clean_shell() {
    local config
    for config in heat strong-scaling weak-scaling packed-sweep debug checkpoint convergence; do
        run run-job --dry-run --site "$ROOT/configs/site.yaml" "configs/$config.yaml"
        assert_status 0
        assertEquals '' "$ERR"
        assertTrue "$config" "bash -n $SUITE/stdout"
    done
    run run-job --dry-run --unchecked configs/openfoam.yaml
    assertEquals '' "$ERR"
    assert_has "$OUT" 'solve, on 2 ranks: pisoFoam -parallel'
}

test_misspelt_and_repeated_keys() {
    assert_refused "job.yaml:2: unknown key 'rnaks'; did you mean 'ranks'?" \
        <<<$'command: [env]\nrnaks: 2'
    assert_refused 'job.yaml:3: ' "did you mean 'slurm.partition'?" \
        <<<$'command: [env]\nslurm:\n  partiton: a'
    assert_refused "did you mean 'slurm.nodes'?" <<<$'command: [env]\nnodes: 2'
    assert_refused "did you mean 'profile.hang-timeout'?" \
        <<<$'command: [env]\nprofile: {hang_timout: 5}'
    assert_refused 'given twice, on lines 1 and 3' <<<$'ranks: 1\ncommand: [env]\nranks: 2'
    assert_refused 'given twice, on lines 3 and 4' \
        <<<$'command: [env]\nslurm:\n  cpus-per-task: 1\n  cpus_per_task: 2'
}

test_both_memory_options() {
    assert_refused 'job.yaml:4: slurm.mem-per-cpu' 'mem: 1G` at job.yaml:3' \
        <<<$'command: [env]\nslurm:\n  mem: 1G\n  mem_per_cpu: 1G'
    assert_refused 'job.yaml:2: slurm.mem: expected a whole number' \
        <<<$'command: [env]\nslurm: {mem: 1.5G}'
}

test_impossible_layouts() {
    assert_refused 'job.yaml:3: slurm.nodes' <<<$'command: [env]\nranks: 1\nslurm: {nodes: 2}'
    assert_refused '9 ranks do not fit' \
        <<<$'command: [env]\nranks: 9\nslurm: {nodes: 2, ntasks-per-node: 4}'
    assert_refused 'cpus-per-task: is too few for `threads: 4`' \
        <<<$'command: [env]\nthreads: 4\nslurm: {cpus-per-task: 2}'
    assert_refused 'job.yaml:3: debug.ranks' 'names rank 5' \
        <<<$'command: [env]\nranks: 2\ndebug: {ranks: 5}'
    assert_refused 'job.yaml:2: ranks: expected a whole number' <<<$'command: [env]\nranks: 0'
}

test_missing_things() {
    assert_refused 'nothing to run' <<<'ranks: 2'
    assert_refused "job.yaml:2: command: the program 'no-such-app' is not on PATH" \
        <<<$'ranks: 2\ncommand: [no-such-app]'
    program app </dev/null
    assert_refused 'write ./app' <<<'command: [app]'
    assert_refused "job.yaml:2: stage: there is no 'mesh*'" <<<$'command: [env]\nstage: [mesh*]'
    assert_refused 'copied into itself' <<<$'command: [env]\nstage: [.]'
    assert_refused 'job.yaml:2: setup' 'syntax error' <<<$'command: [env]\nsetup: if true'
    assert_refused 'job.yaml:2: debug' 'none.gdb' \
        <<<$'command: [env]\ndebug: {ranks: 0, control: none.gdb}'
}

test_bad_values() {
    assert_refused 'job.yaml:3: slurm.time: expected MINUTES' <<<$'command: [env]\nslurm:\n  time: 2h'
    assert_refused 'job.yaml:2: profile.trap-fpe' "not 'nan'" \
        <<<$'command: [env]\nprofile: {trap-fpe: nan}'
    assert_refused 'write it as a list' <<<'command: env "a b" | cat'
    assert_refused 'job.yaml:2: env.A-B' <<<$'command: [env]\nenv: {A-B: 1}'
    assert_refused 'job.yaml:2: env.PATH: $PATH is not expanded' \
        <<<$'command: [env]\nenv: {PATH: "/opt/bin:${PATH}"}'
    assert_refused 'job.yaml:2: out: variables are not expanded' <<<$'command: [env]\nout: $SCRATCH/a'
    assert_refused 'job.yaml:1: command: run-job starts the ranks' <<<'command: mpirun -n 2 env'
    assert_refused 'job.yaml:1: command: run-job adds profile-ranks' <<<'command: profile-ranks env'
    assert_refused 'use `sweep`' <<<$'command: [env]\nslurm: {array: 1-4}'
    assert_refused 'shorter than `signal_before`' \
        <<<$'command: [env]\nsignal: USR1\nsignal_before: 600\nslurm: {time: 5}'
}

test_bad_sweeps() {
    assert_refused 'job.yaml:1: ' 'did you mean {size}?' \
        <<<$'command: [env, "{sise}"]\nsweep: {size: [1]}'
    assert_refused 'has the case n=1 twice' <<<$'command: [env, "{n}"]\nsweep: {n: [1, 1]}'
    assert_refused 'job.yaml:2: sweep.n: has no values' <<<$'command: [env, "{n}"]\nsweep: {n: []}'
    assert_refused 'job.yaml:3: ' "not 'many'" <<<$'command: [env]\nsweep:\n  ranks: [1, many]'
    assert_refused 'give no value for {b}' <<<$'command: [env, "{a}{b}"]\nsweep: [{a: 1, b: 1}, {a: 2}]'
    assert_refused 'limit of 100000 cases' \
        <<<$'command: [env, "{a}{b}"]\nsweep: {a: {to: 2000000000}, b: {to: 2000000000}}'
    assert_refused 'the shell would interpret special characters in {a}' \
        <<<$'command: [env]\nsetup: echo {a}\nsweep: {a: [ok, "x; y"]}'
    assert_refused 'share one allocation' <<<$'command: [env]\npack: true\nsweep: {slurm.time: [1, 2]}'
}

test_site_then_file_then_command_line() {
    printf 'launcher: srun --cpu-bind=cores\nslurm: {account: a, partition: p, qos: q, mem: 1G}\n' >site.yaml
    dry_run --site site.yaml slurm.qos=urgent --set ranks=3 slurm.account= 'command=[env, a b]' \
        <<<$'command: [cat]\nslurm: {partition: mine, mem_per_cpu: 2G}'
    assert_has "$OUT" $'--partition=mine\n#SBATCH --qos=urgent\n#SBATCH --mem-per-cpu=2G\n'
    assert_has "$OUT" "-n 3 '--launcher=srun --cpu-bind=cores'"
    assert_has "$OUT" "env 'a b'"
    assert_lacks "$OUT" '--mem=1G'
    assert_lacks "$OUT" '--account'

    mkdir -p home/.config/rankwise && echo 'slurm: {acount: a}' >home/.config/rankwise/site.yaml
    run env -u RANKWISE_SITE -u XDG_CONFIG_HOME HOME="$PWD/home" run-job --dry-run job.yaml
    assert_has "$ERR" "site.yaml:1: unknown key 'slurm.acount'"
    run run-job --dry-run job.yaml rnaks=2
    assert_has "$ERR" "command line: unknown key 'rnaks'"
}

test_paths_may_start_from_home() {
    mkdir home && program home/app </dev/null
    HOME=$PWD/home dry_run <<<$'command: ~/app ~/text\nstage: [~/app]\nout: ~/runs'
    assert_has "$OUT" "$PWD/home/app '~/text'"
    assert_has "$OUT" "out: $PWD/home/runs"
}

test_anchors_and_merge_keys() {
    dry_run <<'END'
short: &short {time: 5, partition: debug}
x-base: &base {ranks: &n 2, command: [env]}
<<: *base
slurm:
  <<: *short
  time: 7
  nodes: *n
END
    assert_has "$OUT" '2 tasks on 2 nodes, for at most 7 minutes'
    assert_has "$OUT" '#SBATCH --partition=debug'
}

test_options_of_every_kind() {
    dry_run <<'END'
command: env A=1
slurm: {exclusive: true, hold: false, mail-type: [END, FAIL], extra: [--new-option=x y]}
profile: {trap_fpe: [zero, invalid], trace: true, launcher-arg: [-v, -l], split-output: yes}
debug: {ranks: [0, 2], tool: memcheck}
END
    assert_has "$OUT" $'--exclusive\n#SBATCH --mail-type=END,FAIL\n'
    assert_has "$OUT" '#SBATCH --new-option="x y"'
    assert_has "$OUT" 'debug-ranks -n 3 --ranks=0,2 --tool=memcheck --trap-fpe=zero,invalid --trace'
    assert_has "$OUT" '--launcher-arg=-v --launcher-arg=-l --split-output --'
}

test_file_as_windows_saves_it() {
    printf '\xef\xbb\xbfcommand: [env]\r\n\r\nsetup: |\r\n  true\r\nslurm:\r\n  time: 1-12\r\n' >saved
    dry_run <saved
    assert_lacks "$OUT" $'\r'
    assert_has "$OUT" '1 day 12 hours'
}

test_large_sweep_is_split_into_arrays() {
    dry_run <<<$'command: [env, "{a}", "{b}"]\nsweep: {a: {to: 100}, b: {to: 100}}'
    assertEquals 10 "$(grep -c -e '--array=0-999$' <<<"$OUT")"
    assert_has "$OUT" 'job_submit_array 9000-9999 '
    assertTrue 'the script stays short' "(( ${#OUT} < 4000 ))"
}

# assert_past_limit PART <CONFIG: refused quickly, and in little memory.
assert_past_limit() {
    cat >job.yaml
    run bash -c 'ulimit -v 600000 -t 10 && exec run-job --dry-run job.yaml'
    assert_status 1
    assert_has "$ERR" "$1"
}

# repeat COUNT TEXT
repeat() {
    yes "$2" | head -n "$1" | tr -d '\n'
}

test_input_past_each_limit() {
    local level
    assert_past_limit 'larger than the limit of 16' < <(repeat 17000 "$(repeat 1000 '#')")
    assert_past_limit 'job.yaml:1: nested more than 64 deep' < <(repeat 1000000 '[')
    assert_past_limit 'more than 1000000 values' < <(
        echo 'a0: &a0 x'
        for level in {1..12}; do echo "a$level: &a$level [$(repeat 10 "*a$((level - 1)), ")]"; done
    )
    assert_past_limit 'job.yaml:1: command: the placeholders add more than the limit' \
        < <(echo "command: [env, '$(repeat 100000 '{a}')']" && echo "sweep: {a: $(repeat 100000 x)}")
    assert_past_limit 'job.yaml:1: command: the placeholders add more than the limit' \
        < <(echo "command: [env, $(repeat 9999 '{a}, ')]" && echo "sweep: {a: [[$(repeat 9999 x,)]]}")
    assert_past_limit 'limit of 100000 cases' \
        < <(printf 'command: [env]\nsweep:\n' && printf '  a%d: [1, 2]\n' {1..100})

    repeat 300 "$(repeat 1000 '#')" >large.gdb
    yes where | head -n 1001 >many.gdb
    yes 'if 1' | head -n 65 >deep.gdb
    repeat 4097 x >long.gdb
    while read -r level; do
        assert_past_limit "$level" <<<"{command: [env], debug: {ranks: 0, control: ${level%%:*}}}"
    done <<'END'
large.gdb: larger than the limit of 256 KiB
many.gdb:1001: more than 1000 commands
deep.gdb:65: blocks are nested more than 64 deep
long.gdb:1: the line is longer than 4096
END
}

test_inputs_file_past_each_limit() {
    local refusal
    repeat 17000 "$(repeat 1000 '#')" >large
    { printf 'n_cell =' && repeat 1000001 ' 1'; } >many
    echo 'FILE = loop' >loop
    yes '#if AMREX_SPACEDIM == 3' | head -n 65 >deep
    for refusal in 'large: larger than the limit of 16' 'many:1: more than 1000000 values' \
        'loop:1: more than 64 files' 'deep:65: nested more than 64 deep'; do
        run bash -c 'ulimit -d 600000 -t 10 && exec solver "$0"' "${refusal%%:*}"
        assert_status 1
        assert_has "$ERR" "$refusal"
    done
}

test_misuse() {
    run run-job
    assert_status 2
    run run-job a.yaml b.yaml
    assert_status 2
    run run-job missing.yaml
    assert_status 1
    assert_has "$ERR" 'missing.yaml: No such file'
}

run_tests "$@"
