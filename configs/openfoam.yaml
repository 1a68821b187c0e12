# Someone else's solver: OpenFOAM's cavity tutorial, from Debian's openfoam and openfoam-examples.
# On a cluster, `modules: [openfoam]` takes the place of `env`, and `stage` names your own case.
#     run-job --local configs/openfoam.yaml
name: cavity
command: [pisoFoam, -parallel]
ranks: 2

env:
  WM_PROJECT_DIR: /usr/share/openfoam

# The job works on a copy. The slash at the end copies what is in the folder.
stage: [/usr/share/doc/openfoam-examples/examples/incompressible/pisoFoam/RAS/cavity/]

setup: |
  cat >system/decomposeParDict <<END
  FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
  numberOfSubdomains {ranks};
  method simple;
  simpleCoeffs { n ({ranks} 1 1); delta 0.001; }
  END
  sed -i 's/^endTime .*/endTime 1;/' system/controlDict
  blockMesh >log.blockMesh
  decomposePar -force >log.decomposePar

slurm:
  time: 10:00
