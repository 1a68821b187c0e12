"""Keeps one array of every step, among temporaries of the same size.

With "stalling" it starts slowly, and is stopped for a while just before its end."""
import os
import subprocess
import sys
import time

import numpy

stalling = "stalling" in sys.argv
time.sleep(2 * stalling)
field, kept = numpy.ones(1 << 17), []
for step in range(int(sys.argv[1])):
    for _ in range(10):
        field = 0.5 * field + 0.25 * field + 0.25
    kept.append(field.copy())  # leak
    time.sleep(0.004)
    if stalling and step == int(sys.argv[1]) - 5:
        subprocess.run(f"kill -STOP {os.getpid()}; sleep 1; kill -CONT {os.getpid()}", shell=True)
