# shellcheck shell=bash
# What the wrappers' tests share. A function named both_X becomes two tests, one for each MPI.

# shellcheck source=../../support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/common.sh"
PROGRAMS=$(cd "$(dirname "$0")" && pwd)/programs
export OMPI_MCA_odls_base_sigkill_timeout=0
export UCX_TLS=self,sm

LIBRARY=$BUILD/lib/librankwise-mpi.so

# use_mpi FAMILY: choose the tools.
use_mpi() {
    local mpicc=${OPENMPI_MPICC:-mpicc.openmpi}
    FAMILY=$1
    [[ $FAMILY == openmpi ]] || mpicc=${MPICH_MPICC:-mpicc.mpich}
    mpicc=$(command -v "$mpicc")
    MPI_TOOL=("${mpicc%mpicc*}" "${mpicc##*mpicc}")
}

# mpi TOOL ARGUMENT...: this family's mpicc, mpifort and so on.
mpi() {
    "${MPI_TOOL[0]}$1${MPI_TOOL[1]}" "${@:2}"
}

# build SOURCE [FLAG]...: compile it as ./app.
build() {
    local compiler=mpicc
    case $1 in
    *.cpp) compiler=mpicxx ;;
    *.[fF]90) compiler=mpifort ;;
    esac
    SOURCE=$PROGRAMS/$1
    mpi $compiler -g -O1 -w -pthread -I"$BUILD/include" "$SOURCE" -o app "${@:2}" || fail "cannot build $1"
}

# launch RANKS COMMAND...: as `run`, under this family's mpiexec.
launch() {
    run "${MPI_TOOL[0]}mpiexec${MPI_TOOL[1]}" -n "$@" </dev/null
}

# launch_mixed RANKS WRAPPED_RANK COMMAND...: with the library preloaded on that rank alone.
launch_mixed() {
    # shellcheck disable=SC2016 # expanded by each rank
    launch "$1" sh -c '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" != "$1" ] || export LD_PRELOAD="$0"
        shift; exec "$@"' "$LIBRARY" "${@:2}"
}

read_records() {
    RECORDS=$("$BUILD/tests/runtime/mpi/dump_records" out) || fail "no records; stderr: $ERR"
}

# record RANKS COMMAND...: launch it with the library preloaded, expect success, and read the run.
record() {
    rm -rf out
    launch "$1" env LD_PRELOAD="$LIBRARY" "${@:2}"
    assert_status 0
    read_records
}

# expect FILTER VALUE: jq's FILTER gives VALUE for the records. On one rank, total("Send"; .calls)
# sums a figure over a call's records, and file("a"; .opens) over a file's.
expect() {
    # shellcheck disable=SC2016 # jq's variables
    local helpers='
        def of($name): .mpi[] | select(.call == "MPI_" + $name);
        def total($name; figure): [of($name) | figure] | add // 0;
        def moved($name): [total($name; .sent), total($name; .received)];
        def file($name; figure): [.file[] | select(.path | endswith("/" + $name)) | figure] | add;'
    assertEquals "$1" "$2" "$(jq -c "$helpers $1" <<<"$RECORDS" 2>&1)"
}

# site MARK: "FILE:LINE", in quotes, of the line of the last source built that has MARK.
site() {
    echo "\"${SOURCE##*/}:$(grep -n -m 1 -F "$1" "$SOURCE" | cut -d: -f1)\""
}

run_mpi_tests() {
    local name family tests
    for name in $(compgen -A function both_); do
        for family in openmpi mpich; do
            eval "test_${name#both_}_on_$family() { use_mpi $family; $name; }"
        done
    done
    mapfile -t tests < <(compgen -A function test_)
    run_tests "${@:-${tests[@]}}"
}
