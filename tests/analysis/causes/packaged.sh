#!/usr/bin/env bash
# Faults in libraries and codes that are too large for CI: `make test-packaged`. It needs Debian's
# petsc-dev, libhdf5-openmpi-dev, quantum-espresso, gromacs, lammps and openfoam.
source "$(dirname "$0")/../../support/common.sh"
source "$ROOT/tests/analysis/causes/causes.sh"

suite_setup() {
    build_faults hdf5 petsc
}

# refuses PATTERN COMMAND...: the verdict begins with the program's words, and has no more to say.
refuses() {
    timeout -k 5 120 mpirun -n 2 profile-ranks "${@:2}" >output 2>&1 </dev/null
    run collect-job out
    assert_matches "$(sed -n 2p <<<"$OUT")" "($1).* \(rank [01]"
    assert_lacks "$OUT" crash
    assert_lacks "$OUT" 'build with -g'
    assert_lacks "$OUT" 'of memory'
}

test_a_library_gives_way_to_the_users_call() {
    try_faults '^(hdf5|petsc) '
}

test_quantum_espresso_lacks_a_pseudopotential() {
    printf '%s\n' "&control pseudo_dir='.' /" '&system ibrav=2, celldm(1)=10.2, nat=1, ntyp=1, ecutwfc=8 /' \
        '&electrons /' ATOMIC_SPECIES 'Si 28.086 Si.absent.UPF' 'ATOMIC_POSITIONS alat' 'Si 0 0 0' 'K_POINTS gamma' >si.in
    refuses 'Si.absent.UPF not found' pw.x -in si.in
}

test_gromacs_is_given_a_cut_structure() {
    printf '%s\n' water 3 '    1SOL     OW    1   0.126   1.624   1.679' >conf.gro
    refuses 'end of file.*conf.gro' gmx_mpi editconf -f conf.gro
}

test_lammps_has_no_such_style() {
    printf '%s\n' 'units lj' 'pair_style lj/cutt 2.5' >in.melt
    refuses "Unrecognized pair style 'lj/cutt'" lmp -in in.melt
}

test_openfoam_has_no_case() {
    WM_PROJECT_DIR=/usr/share/openfoam refuses 'controlDict|decomposeParDict|processor' icoFoam -parallel
}

run_tests "$@"
