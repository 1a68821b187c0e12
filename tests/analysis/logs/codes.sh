#!/usr/bin/env bash
# The catalogue against what packaged codes really print, when they run without Rankwise.
source "$(dirname "$0")/../../support/common.sh"

# verdict_on COMMAND...: parse-backtrace on its output.
verdict_on() {
    timeout 120 "$@" >job.log 2>&1
    run parse-backtrace job.log
}

test_quantum_espresso() {
    printf '%s\n' '&control' / '&system' ' ibrav=2, celldm(1)=10.2, nat=1, ntyp=1, ecutwfc=12' / '&electrons' / \
        ATOMIC_SPECIES 'Si 28.0 absent.upf' 'ATOMIC_POSITIONS alat' 'Si 0 0 0' 'K_POINTS gamma' >si.in
    verdict_on mpirun -n 2 pw.x -in si.in
    assert_matches "$OUT" '^file [^ ]*absent.upf not found \(rank'
}

test_gromacs() {
    verdict_on mpirun -n 2 gmx_mpi mdrun -s absent.tpr
    assert_matches "$OUT" "^Invalid command-line options .*File 'absent.tpr' does not exist"
    printf '%s\n' title 2 '    1SOL     OW    1   0.100   0.100   0.100' >short.gro
    verdict_on gmx editconf -f short.gro
    assert_matches "$OUT" '^Unexpected end of file in file short.gro'
}

test_lammps() {
    echo 'pair_style wobble' >in.lmp
    verdict_on mpirun -n 2 lmp -in in.lmp
    assert_matches "$OUT" "^Unrecognized pair style 'wobble' \(rank.*lacks its package"
}

test_openfoam() {
    local -x WM_PROJECT_DIR=/usr/share/openfoam
    mkdir system
    echo 'FoamFile { version 2.0; format ascii; class dictionary; object controlDict; } application icoFoam;' >system/controlDict
    verdict_on icoFoam
    assert_matches "$OUT" "^Entry 'deltaT' not found in dictionary"
    verdict_on mpirun -n 2 icoFoam -parallel
    assert_matches "$OUT" '^Cannot read decomposeParDict.*\(rank 0.*run decomposePar'
}

test_petsc() {
    local flags
    printf '%s\n' '#include <petsc.h>' 'int main(int argc, char **argv) { Mat a;' \
        'PetscCall(PetscInitialize(&argc, &argv, 0, 0)); PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 4, 4, 1, 0, &a));' \
        'PetscCall(MatSetValue(a, 0, 0, 1, INSERT_VALUES));' 'PetscCall(MatSetValue(a, 0, 3, 1, INSERT_VALUES)); }' >fill.c
    read -ra flags < <(pkg-config --cflags --libs petsc)
    mpicc fill.c -o fill "${flags[@]}"
    verdict_on mpirun -n 1 ./fill
    assert_matches "$OUT" '^Argument out of range: New nonzero at \(0,3\).* \(rank 0, in MatSetValues, called at fill.c:5\)'
}

test_hdf5() {
    printf '%s\n' '#include <hdf5.h>' 'int main(void) { return H5Fopen("absent.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0; }' >open.c
    h5pcc -shlib open.c -o open
    verdict_on ./open
    assert_matches "$OUT" "^unable to open file: name = 'absent.h5'.*No such file"
}

test_gpaw() {
    printf '%s\n' 'import ase, gpaw' 'atoms = ase.Atoms("H", cell=(3, 3, 3), calculator=gpaw.GPAW(mode="pw", xc="nope"))' \
        'atoms.get_potential_energy()' >run.py
    verdict_on mpirun -n 2 gpaw python run.py
    assert_matches "$OUT" '^NameError: Unknown functional: "nope". \(rank [01], .*run.py:3\)'
}

run_tests "$@"
