# shellcheck shell=bash
# Running the faults of cases.txt and checking each verdict. Source this after common.sh.
# A way to run one is LEVEL-TOOL-LAUNCHER, such as O2-debug-srun.

# shellcheck source=../../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"
ZOO=$BUILD/tests/analysis/zoo
ZOO_SOURCES=$ROOT/tests/analysis/zoo/programs
ZOO_RANKS=3
ZOO_CULPRIT=1

suite_setup() { cluster_start; }
suite_teardown() { cluster_stop; }

# zoo_cases LANGUAGE: "LANGUAGE/FAULT" for each of its faults, or with "" for all.
zoo_cases() {
    awk -v only="${1-}" '!/^#/ && (!only || $1 == only) { print $1 "/" $2 }' "$ROOT/tests/analysis/zoo/cases.txt"
}

# zoo_row LANGUAGE/FAULT: the rest of its row.
zoo_row() {
    sed -n "s/^${1%/*}  *${1#*/}  *//p" "$ROOT/tests/analysis/zoo/cases.txt"
}

# zoo_mark FAULT FILE...: "FILE:LINE" of its mark, with no folder.
zoo_mark() {
    grep -HnE "FAULT (.*, )?$1\b" "${@:2}" | cut -d: -f1,2 | sed 's|.*/||'
}

# zoo_run CASE WAY: leaves out/, status and output in the folder CASE/WAY.
zoo_run() {
    local level tool launcher option command
    IFS=- read -r level tool launcher <<<"$2"
    read -r _ _ option _ < <(zoo_row "$1")
    mkdir -p "$1/$2" && cd "$1/$2" || return
    command=("$tool-ranks")
    [[ $tool != debug ]] || command+=(--ranks "$ZOO_CULPRIT")
    [[ $option == - ]] || command+=("$option")
    if [[ $launcher == srun ]]; then
        command=(salloc --quiet --nodes 2 --ntasks "$ZOO_RANKS" --overcommit "${command[@]}")
    fi
    PLUGIN=$ZOO/$level/plugin.so timeout -k 5 300 "${command[@]}" -n "$ZOO_RANKS" \
        "$ZOO/$level/${1%/*}" "${1#*/}" "$ZOO_CULPRIT" >output 2>&1 </dev/null
    echo $? >status
}

zoo_check() {
    local outcome function words mark summary problem
    read -r outcome function _ words < <(zoo_row "$1")
    mark=$(zoo_mark "${1#*/}" "$ZOO_SOURCES/faults.${1%/*}" "$ZOO_SOURCES/plugin.c")
    summary=$1/$2/out/latest/summary.json
    problem=$(jq -r --arg outcome "$outcome" --arg function "$function" --arg words "$words" \
        --arg mark "$mark" --argjson rank "$ZOO_CULPRIT" '
        (.where // {}) as $where | (($where.file // "" | sub(".*/"; "")) + ":\($where.line)") as $at |
        if .outcome != $outcome then "outcome \(.outcome)"
        elif .ranks_at_fault != [$rank] then "ranks \(.ranks_at_fault)"
        elif ($where.function // "" | endswith($function) | not) then "function \($where.function)"
        elif $mark != "" and $at != $mark then "line \($at), not \($mark)"
        elif (.text | contains($mark) | not) or ([.text, .details[]] | any(contains($words)) | not) then "no \"\($words)\""
        else empty end + ": " + .text' "$summary" 2>&1)
    [[ -z $problem ]] || fail "$1 $2: $problem; it printed: $(tail -n "${ZOO_TAIL:-30}" "$1/$2/output")"
    [[ $outcome == failed || $(<"$1/$2/status") != 0 ]] || fail "$1 $2: exit status 0"
}

# zoo_try CASE WAY [CASE WAY]...: most of a run is waiting, so a few go at once.
zoo_try() {
    local i pairs=("$@") running=()
    for ((i = 0; i < $#; i += 2)); do
        if ((${#running[@]} == 3)); then
            wait "${running[0]}"
            running=("${running[@]:1}")
        fi
        zoo_run "${pairs[i]}" "${pairs[i + 1]}" &
        running+=($!)
    done
    wait "${running[@]}"
    for ((i = 0; i < $#; i += 2)); do
        zoo_check "${pairs[i]}" "${pairs[i + 1]}"
    done
}
