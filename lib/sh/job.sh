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
    set -E
    trap 'echo "run-job: stopped before the launch, by status $? from: $BASH_COMMAND" >&2' ERR
    "$1"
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

job_load_modules() {
    local init
    # A batch shell reads no profile, and not every site exports the function.
    for init in "${MODULESHOME-}/init/bash" /etc/profile.d/{lmod,z00_lmod,modules}.sh; do
        # shellcheck source=/dev/null
        type module &>/dev/null || [[ ! -r $init ]] || source "$init" || :
    done
    if ! type module &>/dev/null; then
        echo "there is no 'module' command here to load $* with" >&2
        return 1
    fi
    module load "$@" || return
}

# job_stage [PATH]...: make the work folder, once, with copies of them. FOLDER/ gives its contents.
job_stage() {
    local path work=$RANKWISE_RUN_DIR/work
    [[ ! -d $work ]] || return 0
    if (($# == 0)); then
        mkdir "$work"
        return
    fi
    mkdir -p "$work.part"
    for path; do
        cp -RLf --preserve=timestamps --reflink=auto -- "${path/%\//\/.}" "$work.part"
        chmod -R u+w "$work.part"
    done
    mv "$work.part" "$work"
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
    "$job_runner" build "$1" || exit
}
