# shellcheck shell=bash
# The part of job.sh that calls sbatch. The build joins the two files.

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
