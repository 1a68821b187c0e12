#!/usr/bin/env bash
# Usage: other_mpis.sh FOLDER
# Compares jobs with and without Rankwise under the conda environments openmpi5, mpich5, mvapich and
# impi in FOLDER; share/doc/reference/mpi.md lists their packages.
set -u
folder=$(realpath -e "${1-}") || { echo "other_mpis.sh: set ENVIRONMENTS to a folder" >&2 && exit 2; }
tools=$(mktemp -d)
trap 'rm -r "$tools"' EXIT
export MPICH_MPICC=$tools/mpicc FI_PROVIDER=tcp HYDRA_IFACE=lo
failures=()
for name in openmpi5 mpich5 mvapich impi; do
    echo "== $name"
    prefix=$folder/$name settings=()
    compiler=(env OMPI_CC=cc MPICH_CC=cc "$prefix/bin/mpicc") libraries=()
    # Intel's package has no headers, and runs what was built for MPICH.
    if [[ $name == impi ]]; then
        compiler=(cc -I"$folder/mpich5/include") libraries=(-L"$prefix/lib" -lmpi)
        settings=(I_MPI_ROOT="$prefix" I_MPI_FABRICS=shm FI_PROVIDER_PATH="$prefix/lib")
    fi
    libraries+=("-Wl,-rpath,$prefix/lib")
    printf '#!/usr/bin/env bash\nexec %s "$@" %s\n' "${compiler[*]@Q}" "${libraries[*]@Q}" >"$MPICH_MPICC"
    chmod +x "$MPICH_MPICC"
    # Some launchers listen on every interface.
    unshare --map-root-user --net sh -c 'ip link set lo up && exec env "$@"' - "${settings[@]}" \
        PATH="$prefix/bin:$PATH" MPI_LAUNCHER="$prefix/bin/mpiexec" \
        bash "$(dirname "$0")/test_unchanged_mpich.sh" || failures+=("$name")
done
((${#failures[@]} == 0)) || { echo "Failed: ${failures[*]}" && exit 1; }
