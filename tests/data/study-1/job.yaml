name: study
profile: false
steps:
  - {name: mesh, command: [./note, mesh]}
  - {name: solve, command: [sh, -c, 'echo old >field; echo lift 0.25']}
results:
  lift: 'lift (\S+)'
