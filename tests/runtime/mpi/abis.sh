#!/usr/bin/env bash
# Usage: abis.sh FOLDER [NAME]...
# Runs the wrappers' tests on the conda environments in FOLDER; share/doc/reference/mpi.md lists them.
set -u
here=$(cd "$(dirname "$0")" && pwd)

CALL_CASES=(the_description_of_the_abi_matches_mpi_h point_to_point communicators
    collectives_with_junk_in_ignored_arguments one_sided_and_files 144_threads nested_regions
    hot_sites_are_counted_exactly)
GUEST_CASES=(mpi_loaded_privately only_the_calls_that_the_mpi_has_seem_to_exist
    the_plain_name_is_enough_for_zones_and_mpi)

# tool NAME PROGRAM [ARGUMENT]...: the tests' NAME runs PROGRAM, with these after its own arguments.
tool() {
    local last=("${@:3}")
    printf '#!/usr/bin/env bash\nexec %q "$@" %s\n' "$2" "${last[*]@Q}" >"$tools/$1"
    chmod +x "$tools/$1"
}

# use_tools ENVIRONMENT [SUFFIX]: its compiler wrappers, over this machine's compilers.
use_tools() {
    export {OMPI,MPICH}_CC=cc {OMPI,MPICH}_CXX=c++ {OMPI,MPICH}_FC=gfortran
    export {OPENMPI,MPICH}_MPICC="$tools/mpicc"
    tool mpicc "$1/bin/mpicc${2-}" "-Wl,-rpath,$1/lib"
    tool mpicxx "$1/bin/mpicxx${2-}" "-Wl,-rpath,$1/lib"
    tool mpifort "$1/bin/mpifort" "-Wl,-rpath,$1/lib"
    tool mpiexec "$1/bin/mpiexec"
}

# impi_rt has no headers, so programs are built for MPICH, as Intel says that they may be.
use_intel() {
    use_tools "$folder/mpich5" "${1-}"
    local library=${1:+-lmpi_abi} include=(-I"$folder/mpich5/include" ${1:+-DMPI_ABI})
    local link=(-L"$folder/impi/lib" "-Wl,--no-as-needed,-rpath,$folder/impi/lib")
    tool mpicc cc "${include[@]}" "${link[@]}" "${library:--lmpi}"
    tool mpicxx c++ "${include[@]}" "${link[@]}" "${library:--lmpi}"
    tool mpifort gfortran "${include[@]}" "${link[@]}" -lmpifort -lmpi
    tool mpiexec "$folder/impi/bin/mpiexec"
    export I_MPI_ROOT=$folder/impi I_MPI_FABRICS=shm FI_PROVIDER_PATH=$folder/impi/lib
}

# cases FILE FAMILY CASE...
cases() {
    local names=("${@:3}")
    names=("${names[@]/#/test_}")
    bash "$here/$1" "${names[@]/%/_on_$2}" || failed=1
}

# check_mpi FAMILY [LANGUAGE_CASE]...
check_mpi() {
    cases test_calls.sh "$1" "${CALL_CASES[@]}"
    cases test_guest.sh "$1" "${GUEST_CASES[@]}"
    (($# == 1)) || cases test_languages.sh "$@"
}

# check_python FAMILY
check_python() {
    PYTHON=$folder/$name/bin/python PYTHON_FAMILY=$1 bash "$here/test_languages.sh" test_mpi4py || failed=1
}

check() {
    local name=$1 failed=0
    tools=$(mktemp -d)
    ip link set lo up
    export FI_PROVIDER=tcp HYDRA_IFACE=lo
    # Intel's reductions run on another rank than this case expects.
    [[ $name == impi* ]] || CALL_CASES+=(the_call_in_progress)
    # The Fortran modules suit only the gfortran that built them, so mpif.h is used. Intel's
    # libmpi_abi ends the job after MPI_ERRORS_RETURN from MPICH's header, with or without us.
    case $name in
    openmpi5) use_tools "$folder/$name" && check_mpi openmpi calls_that_fail mpif_h && check_python openmpi ;;
    mpich5) use_tools "$folder/$name" && check_mpi mpich calls_that_fail mpif_h && check_python mpich ;;
    mvapich) use_tools "$folder/$name" && check_mpi mpich calls_that_fail mpif_h ;;
    impi) use_intel && check_mpi mpich calls_that_fail mpif_h && check_python mpich ;;
    mpich5-abi) use_tools "$folder/mpich5" _abi && EXPECTED_ABI=standard check_mpi mpich calls_that_fail ;;
    impi-abi) use_intel _abi && EXPECTED_ABI=standard check_mpi mpich ;;
    glibc) SYSROOTS=$folder bash "$here/old_glibc.sh" || failed=1 ;;
    *) echo "abis.sh: no check is called $name" >&2 && failed=1 ;;
    esac
    rm -r "$tools"
    return $failed
}

if [[ ${1-} == --inside ]]; then
    folder=$2
    check "$3"
    exit
fi
folder=$(realpath -e "${1-}") || { echo "abis.sh: set ENVIRONMENTS to a folder" >&2 && exit 2; }
shift
(($#)) || set -- glibc openmpi5 mpich5 mpich5-abi mvapich impi impi-abi
failures=()
for name; do
    echo "== $name"
    # Some launchers listen on every interface.
    unshare --map-root-user --net bash "$0" --inside "$folder" "$name" || failures+=("$name")
done
((${#failures[@]} == 0)) || { echo "Failed: ${failures[*]}" && exit 1; }
