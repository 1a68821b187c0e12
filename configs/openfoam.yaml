# Someone else's solver, in steps: OpenFOAM's cavity tutorial at three viscosities, from Debian's
# openfoam and openfoam-examples. On a cluster, `modules: [openfoam]` takes the place of `env`, and
# `stage` names your own case.
#     run-job --local configs/openfoam.yaml
name: cavity
sweep:
  nu: [1e-5, 1e-4, 1e-3]

env:
  WM_PROJECT_DIR: /usr/share/openfoam

# Each case works on a copy. The slash at the end copies what is in the folder.
stage: [/usr/share/doc/openfoam-examples/examples/incompressible/pisoFoam/RAS/cavity/]

steps:
  - name: mesh
    shared: true # It does not depend on nu, so it is made once.
    setup: sed -i 's/^endTime .*/endTime 1;/' system/controlDict
    command: [blockMesh]
  - name: decompose
    shared: true
    template:
      system/decomposeParDict: "{config_dir}/openfoam/decomposeParDict"
    command: [decomposePar]
  - name: solve
    ranks: 2
    template:
      constant/transportProperties: "{config_dir}/openfoam/transportProperties"
    command: [pisoFoam, -parallel]
  - name: reconstruct
    command: [reconstructPar, -latestTime]

results:
  courant:
    step: solve
    pattern: 'Courant Number mean: \S+ max: (\S+)'
    max: 1
  residual:
    step: solve
    pattern: 'Solving for Ux, Initial residual = (\S+),'

slurm:
  time: 10:00
