"""analytic.py FOLDER...: the order at which the solver converges to an exact solution.

Each FOLDER is named after its faces, such as fixed-insulated, and holds the plotfiles coarse* and
fine* of a run with init=mode, base 2, diffusivity 0.5 and extents 1, 2 and 1.5. yt reads them.
"""
import glob
import math
import sys

import numpy as np
import yt

EXTENTS, BASE, DIFFUSIVITY = (1, 2, 1.5), 2, 0.5
# The wave that fits each pair of faces, and its angle at the far one.
MODES = {
    "periodic-periodic": (np.sin, 2 * np.pi),
    "fixed-fixed": (np.sin, np.pi),
    "insulated-insulated": (np.cos, np.pi),
    "fixed-insulated": (np.sin, np.pi / 2),
    "insulated-fixed": (np.cos, np.pi / 2),
}


def error(pattern, wave, angle):
    plot = yt.load(sorted(glob.glob(pattern))[-1])
    cells = plot.all_data()
    exact = 1
    for axis, extent in zip("xyz"[: plot.dimensionality], EXTENTS):
        k = angle / extent
        decay = math.exp(-DIFFUSIVITY * k * k * float(plot.current_time))
        exact = exact * decay * wave(k * cells["index", axis].d)
    return np.abs(cells["boxlib", "phi"].d - BASE - exact).max()


yt.set_log_level("error")
for folder in sys.argv[1:]:
    mode = MODES[folder.split("/")[-1]]
    print(folder, round(math.log2(error(f"{folder}/coarse*", *mode) / error(f"{folder}/fine*", *mode)), 1))
