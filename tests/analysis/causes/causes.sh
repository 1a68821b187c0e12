# shellcheck shell=bash
# Running the faults of cases.txt and checking each verdict. Source this after common.sh.

CAUSES=$ROOT/tests/analysis/causes

# build_faults LANGUAGE...
build_faults() {
    local language flags
    for language; do
        case $language in
        c) mpicc -g -O2 -w "$CAUSES/programs/c.c" -o c ;;
        cpp) mpicxx -g -O2 "$CAUSES/programs/cpp.cpp" -o cpp ;;
        f90) mpif90 -g -O2 "$CAUSES/programs/f90.f90" -o f90 ;;
        *) # Lint passes over these by their names, since it may lack the headers.
            read -ra flags < <(pkg-config --cflags --libs "${language/hdf5/hdf5-openmpi}")
            mpicc -g -O2 -x c "$CAUSES/programs/$language.c.in" -x none -o "$language" "${flags[@]}"
            ;;
        esac || return
    done
}

# As after srun, so that only the ranks' own records have their output.
run_fault() {
    mkdir "$2" && cd "$2" &&
        timeout -k 5 120 mpirun -n 3 profile-ranks --hang-timeout 2 "$SUITE/$1" "$2" >output 2>&1 </dev/null
    collect-job --format json out >verdict.json 2>>output
}

check_fault() {
    local language=$1 fault=$2 rank=$3 cause=$4 mark text
    mark=$(grep -HnE "FAULT $fault\b" "$CAUSES/programs/$language".* | cut -d: -f1,2 | sed 's|.*/||')
    text=$(jq -r .text "$fault/verdict.json")
    assert_matches "$fault: $text" "$cause"
    assert_matches "$fault: $text" "${mark}[^0-9]"
    assertEquals "$fault: $text" "$mark" "$(jq -r '.where | "\(.file | sub(".*/"; "")):\(.line)"' "$fault/verdict.json")"
    [[ $rank == '*' ]] || assertEquals "$fault: $text" "$rank" "$(jq .first_rank "$fault/verdict.json")"
}

# try_faults PATTERN: the rows that match. Most of a run is waiting, so a few go at once.
try_faults() {
    local rows row language fault rank cause running=()
    mapfile -t rows < <(grep -v '^#' "$CAUSES/cases.txt" | grep -E "$1")
    assertTrue "no row matches $1" "((${#rows[@]}))"
    for row in "${rows[@]}"; do
        read -r language fault _ <<<"$row"
        if ((${#running[@]} == 4)); then
            wait "${running[0]}"
            running=("${running[@]:1}")
        fi
        run_fault "$language" "$fault" &
        running+=($!)
    done
    wait "${running[@]}"
    for row in "${rows[@]}"; do
        read -r language fault rank cause <<<"$row"
        check_fault "$language" "$fault" "$rank" "$cause"
    done
}
