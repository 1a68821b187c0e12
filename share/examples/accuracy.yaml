name: accuracy
command: [./pi, "{n}"]
ranks: 2
sweep:
  n: [10, 100, 1000]
results:
  error: 'error = (\S+)'
