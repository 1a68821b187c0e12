"""Allocation-heavy Python: objects, strings, and NumPy temporaries of two sizes."""
import json

import numpy

for _ in range(10):
    rows = [{"id": i, "name": str(i) * 20, "values": [float(i)] * 80} for i in range(10000)]
    json.loads(json.dumps(rows[:2000]))
for size, steps in ((200, 150000), (12000, 15000)):
    field = numpy.ones(size)
    for _ in range(steps):
        field = 0.5 * field + 0.25 * field + 0.25
