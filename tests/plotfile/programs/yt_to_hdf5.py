"""yt_to_hdf5 PLT OUTPUT: the peer for `make bench`. Every box's values, read by yt, written by h5py."""
import sys

import h5py
import numpy
import yt

yt.set_log_level(40)
data = yt.load(sys.argv[1])
grids, fields = data.index.grids, data.field_list
with h5py.File(sys.argv[2], "w") as file:
    flat = file.create_dataset("data", (len(fields) * sum(grid.ActiveDimensions.prod() for grid in grids),), "f8")
    done = 0
    for grid in grids:
        grid.get_data(fields)
        values = numpy.concatenate([grid[field].d.ravel("F") for field in fields])
        flat[done:done + len(values)] = values
        done += len(values)
        grid.clear_data()
