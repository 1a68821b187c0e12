# shellcheck shell=bash
# Solvers that others wrote, from Debian's packages: openfoam, openfoam-examples, lammps,
# lammps-examples and gromacs. Each prepare_ function sets up a case for two ranks here, and sets
# SOLVER.

export WM_PROJECT_DIR=${WM_PROJECT_DIR:-/usr/share/openfoam}
FOAM_TUTORIALS=${FOAM_TUTORIALS:-/usr/share/doc/openfoam-examples/examples}
LAMMPS_EXAMPLES=${LAMMPS_EXAMPLES:-/usr/share/lammps/examples}

# prepare_pisofoam CELLS_A_SIDE STEPS
prepare_pisofoam() {
    cp -r "$FOAM_TUTORIALS/incompressible/pisoFoam/RAS/cavity/." . || return
    echo 'FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
          numberOfSubdomains 2; method simple; simpleCoeffs { n (2 1 1); delta 0.001; }' \
        >system/decomposeParDict
    sed -i "s/(20 20 1)/($1 $1 1)/" system/blockMeshDict
    sed -i "s/^endTime .*/endTime ${2}e-4;/; s/^deltaT .*/deltaT 1e-4;/
            s/^writeInterval .*/writeInterval $2;/" system/controlDict
    SOLVER=(pisoFoam -parallel)
    { blockMesh && decomposePar; } >prepare.log 2>&1
}

# prepare_lammps STEPS
prepare_lammps() {
    sed "s/^run.*/run $1\nwrite_dump all atom final.dump modify sort id/" \
        "$LAMMPS_EXAMPLES/melt/in.melt" >in.melt || return
    # shellcheck disable=SC2034 # for the caller
    SOLVER=(lmp -in in.melt -log none)
}

# prepare_gromacs STEPS: a box of water, with one thread a rank.
prepare_gromacs() {
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' \
        '[ system ]' water '[ molecules ]' >topol.top
    printf '%s\n' "nsteps = $1" 'dt = 0.002' 'coulombtype = PME' 'gen-vel = yes' 'gen-seed = 1' \
        'tcoupl = v-rescale' 'tc-grps = System' 'tau-t = 0.1' 'ref-t = 300' >grompp.mdp
    export GMX_MAXBACKUP=-1
    # shellcheck disable=SC2034 # for the caller
    SOLVER=(gmx_mpi mdrun -ntomp 1 -pin off -notunepme -dlb no)
    { gmx solvate -cs spc216.gro -box 3.7 3.7 3.7 -o conf.gro -p topol.top && gmx grompp; } \
        >prepare.log 2>&1
}
