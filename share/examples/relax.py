"""Smooths a row of cells for a while, in a loop that NumPy could do. One cell is negative."""
import sys
import time
import numpy as np


def smooth(cells, seconds):
    while time.process_time() < seconds:
        for i in range(1, len(cells) - 1):
            cells[i] = (cells[i - 1] + cells[i + 1]) / 2


def sound_speed(pressure, gamma):
    return np.sqrt(gamma * pressure)


row = [-1.0] + [1.0] * 99999
smooth(row, float(sys.argv[1]))
print(sound_speed(np.array(row), 1.4)[-1])
