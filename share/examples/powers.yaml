name: powers
sweep:
  power: [-1, 1, 2]
steps:
  - name: mesh
    shared: true
    command: [bash, -c, 'seq 0.01 0.01 1 >mesh.txt']
  - name: solve
    ranks: 2
    template: integrate.in
    command: [./integrate]
results:
  integral: 'integral = (\S+)'
