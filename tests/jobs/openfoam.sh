#!/usr/bin/env bash
# The OpenFOAM example, against the same commands typed by hand: `make test-openfoam`.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_steps_give_what_the_plain_commands_give() {
    RUN_LIMIT=600 run run-job --local configs/openfoam.yaml sweep.nu=1e-3
    assert_status 0
    cp -R /usr/share/doc/openfoam-examples/examples/incompressible/pisoFoam/RAS/cavity plain
    sed -i 's/^endTime .*/endTime 1;/' plain/system/controlDict
    sed -i 's/^nu .*/nu 1e-3;/' plain/constant/transportProperties
    cp out/cavity/nu=*/work/system/decomposeParDict plain/system
    (cd plain && export WM_PROJECT_DIR=/usr/share/openfoam &&
        blockMesh && decomposePar && mpirun -n 2 pisoFoam -parallel && reconstructPar -latestTime) >log
    assertTrue 'the same velocities' "cmp plain/1/U $(echo out/cavity/nu=*/work/1/U)"
    assert_json "$(<out/cavity/summary.json)" ".results.courant == $(sed -n 's/^Courant Number.* max: //p' log | tail -n 1)"
}

run_tests "$@"
