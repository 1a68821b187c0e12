"""with_pyamrex DIM: AMReX itself reads the plotfiles that convert-plotfile writes, through HDF5."""
import importlib
import sys

import numpy
from plotfiles import *

DIM = int(sys.argv[1])
amrex = importlib.import_module(f"amrex.space{DIM}d")


def check(path, expected):
    data = amrex.PlotFileData(path)
    assert data.time() == expected["time"] and list(data.varNames()) == expected["variables"], path
    assert_close(list(data.probLo()), expected["prob_lo"], path)
    for number, level in enumerate(expected["levels"]):
        assert_close(list(data.cellSize(number)), level["dx"], path)
        for variable, stats in level["stats"].items():
            boxes = data.get(number, variable)
            values = numpy.concatenate([box.ravel() for box in boxes.to_numpy(copy=True)])
            finite = values[numpy.isfinite(values)]
            assert_close([len(values), finite.min(), finite.max(), math.fsum(finite)],
                         [level["cells"], stats["min"], stats["max"], stats["sum"]], path)
    print("ok", path)


amrex.initialize(["amrex.verbose=0", "tiny_profiler.enabled=0"])
for name, sample, description in samples():
    if description["time"] is not None and description["dim"] == DIM:
        convert(sample, f"{name}.h5")
        convert(f"{name}.h5", name)
        check(name, description)
amrex.finalize()
