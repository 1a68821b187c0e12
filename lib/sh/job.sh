# shellcheck shell=bash
# What the scripts that run-job writes have in common. Each reads its config from descriptor 3.

job_tree=${BASH_SOURCE[0]%/lib/rankwise/job.sh}
job_runner=$job_tree/libexec/rankwise/job-runner

# job_run FUNCTION [RUN]: hand over to job-runner, which makes the run's folder and then starts this
# script again. That second time, FUNCTION is called.
job_run() {
    [[ ${RANKWISE_CALL-} ]] || exec "$job_runner" run "$0" "${@:2}"
    unset RANKWISE_CALL
    exec 3<&-
    job_begin
    job_folder=$RANKWISE_OUT/$RANKWISE_RUN
    set -E
    trap 'job_on_error $? "$BASH_COMMAND"' ERR
    trap 'job_on_exit $? "$BASH_COMMAND"' EXIT
    "$1"
}

# job_fail STATUS CAUSE: end before the launch.
job_fail() {
    trap - EXIT
    if [[ ${job_folder-} ]]; then "$job_runner" fail "$job_folder" "$2" || :; else echo "$2" >&2; fi
    exit "$1"
}

# job_on_error STATUS COMMAND
job_on_error() {
    # The trap runs in subshells and after `set +e` too, where a failure need not end the job.
    [[ $BASH_SUBSHELL == 0 && $- == *e* ]] || return 0
    [[ ${FUNCNAME[1]} != job_stage* ]] || job_fail "$1" 'the staged files could not be copied'
    job_fail "$1" "setup failed: \`${2%%$'\n'*}\` exited with status $1"
}

# job_on_exit STATUS COMMAND: a file that cannot be sourced ends bash without the ERR trap.
job_on_exit() {
    [[ $1 != 1 || ($2 != 'source '* && $2 != '. '*) ]] || job_on_error "$@"
}

# job_pack AT_ONCE
job_pack() {
    exec "$job_runner" pack "$1"
}

# job_array_task CASES
job_array_task() {
    exec "$job_runner" task "$1"
}

job_begin() {
    set -e
    # A checkout keeps bin/ beside build/.
    if [[ -d $job_tree/bin ]]; then PATH+=:$job_tree/bin; else PATH+=:${job_tree%/*}/bin; fi
}

# A batch shell reads no profile, and not every site exports the function.
job_define_module() {
    local init
    for init in "${MODULESHOME-}/init/bash" /etc/profile.d/{lmod,z00_lmod,modules}.sh; do
        # shellcheck source=/dev/null
        type module &>/dev/null || [[ ! -r $init ]] || source "$init" || :
    done
}

job_load_modules() {
    job_define_module
    type module &>/dev/null || job_fail 1 "there is no 'module' command here to load $* with"
    module load "$@" || job_fail $? "the modules could not be loaded: $*"
}

# job_stage [PATH]...: make the work folder, once, with copies of them. FOLDER/ gives its contents.
job_stage() {
    local work=$RANKWISE_RUN_DIR/work
    [[ ! -d $work ]] || return 0
    if (($# == 0)); then
        mkdir "$work"
        return
    fi
    mkdir -p "$work.part"
    job_stage_into "$work.part" "$@"
    mv "$work.part" "$work"
}

# job_stage_step [PATH]...: the same for a step, whose work folder the steps before it have used.
job_stage_step() {
    local work=$RANKWISE_RUN_DIR/work
    [[ -d $work ]] || mkdir "$work"
    # A step that has got as far as its program goes on among its own files.
    compgen -G "${job_folder//[][*?\\]/?}/attempt-*/build-id" >/dev/null || job_stage_into "$work" "$@"
}

# job_stage_into FOLDER [PATH]...
job_stage_into() {
    local path
    for path in "${@:2}"; do
        # An earlier step may have left a link to the original, which is not to be written through.
        cp -RL --remove-destination --preserve=timestamps --reflink=auto -- "${path/%\//\/.}" "$1"
        chmod -R u+w "$1"
    done
}

job_fill_templates() {
    "$job_runner" fill "$job_folder" || exit
}

# job_read_from FILE
job_read_from() {
    [[ -r $1 && ! -d $1 ]] || job_fail 1 "there is no file '$1' for stdin"
    exec <"$1"
}

# job_link PATH...: link them into this folder, unless there is a copy.
job_link() {
    local path
    for path; do
        [[ -e ${path##*/} || -L ${path##*/} ]] || ln -s -- "$path" .
    done
}

# job_record_build PROGRAM
job_record_build() {
    "$job_runner" build "$job_folder" "$1" || exit
}
