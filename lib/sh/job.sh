# shellcheck shell=bash
# What the scripts that run-job writes have in common. Each reads its config from descriptor 3.

job_tree=${BASH_SOURCE[0]%/lib/rankwise/job.sh}
job_step=$job_tree/libexec/rankwise/job-step

# job_run FUNCTION [RUN]: hand over to job-step, which makes the run's folder and then starts this
# script again. That second time, FUNCTION is called.
job_run() {
    [[ ${RANKWISE_KEPT-} ]] || exec "$job_step" run "$0" "${@:2}"
    unset RANKWISE_KEPT
    exec 3<&-
    job_begin
    set -E
    trap 'echo "run-job: stopped before the launch, by status $? from: $BASH_COMMAND" >&2' ERR
    "$1"
}

# job_pack AT_ONCE
job_pack() {
    exec "$job_step" pack "$1"
}

# job_array_task CASES
job_array_task() {
    exec "$job_step" task "$1" "${SLURM_ARRAY_TASK_ID:?submit this script with sbatch}"
}

# job_submit_array [--after-previous] CASES OPTION...: submit this script as an array.
job_submit_array() {
    local option after=()
    if [[ $1 == --after-previous ]]; then
        shift
        after=("--dependency=afterany:$job_previous")
        for option; do
            [[ $option != --dependency=* ]] || after=("$option,afterany:$job_previous")
        done
    fi
    job_previous=$(sbatch --parsable "${@:2}" "${after[@]}" "$0" "$1") || exit
    job_previous=${job_previous%%;*}
    echo "$job_previous"
}

job_begin() {
    set -e
    # A checkout keeps bin/ beside build/.
    if [[ -d $job_tree/bin ]]; then PATH+=:$job_tree/bin; else PATH+=:${job_tree%/*}/bin; fi
    # Only a step sets these, so they came from the job that this one was submitted from.
    [[ ! ${SLURM_CPU_BIND_TYPE+set} ]] || unset "${!SLURM_CPU_BIND@}"
    [[ ! ${SLURM_MEM_BIND_TYPE+set} ]] || unset "${!SLURM_MEM_BIND@}"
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
    "$job_step" build "$1" || exit
}
