"""Keeps one array of every step, among temporaries of the same size."""
import sys
import time

import numpy

field, kept = numpy.ones(1 << 17), []
for step in range(int(sys.argv[1])):
    for _ in range(10):
        field = 0.5 * field + 0.25 * field + 0.25
    kept.append(field.copy())  # leak
    time.sleep(0.004)
