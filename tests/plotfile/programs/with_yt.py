"""What convert-plotfile writes, read with yt and compared with the samples' expected values."""
import numpy
import yt
from plotfiles import *

yt.set_log_level(50)
MIXED_RATIOS = "2d_aniso", "1d_3lev_spherical"


def check_values(data, kind, expected, name):
    for number, level in enumerate(expected["levels"]):
        grids = [grid for grid in data.index.grids if grid.Level == number]
        assert len(grids) == level["boxes"], name
        for variable, stats in level["stats"].items():
            values = numpy.concatenate([grid[kind, variable].d.ravel() for grid in grids])
            finite = values[numpy.isfinite(values)]
            assert_close([finite.min(), finite.max(), math.fsum(finite), len(values) - len(finite)],
                         [stats["min"], stats["max"], stats["sum"], stats["nan"] + stats["inf"]], name)


def check_places(data, kind, expected, name):
    """The first variable is a known function of position."""
    formula = expected["formula"]
    for grid in data.index.grids:
        value = formula["base"] + 5 * grid.Level + formula["t"]
        for axis, index in enumerate(numpy.indices(grid.ActiveDimensions)[:expected["dim"]]):
            value = value + formula["gradient"][axis] * (grid.LeftEdge.d[axis] + (index + 0.5) * grid.dds.d[axis])
        found = grid[kind, expected["variables"][0]].d.reshape(value.shape)
        assert numpy.allclose(found, value * formula["scale"][0], rtol=1e-6), name


def check_particles(read, species, name):
    for column, total in species["sums"].items():
        field = f"particle_position_{column}" if column in "xyz" else f"particle_{column}"
        assert_close(math.fsum(read(field)), float(total), f"{name} {column}")


def check_hdf5(name, path, expected):
    said = convert(path, f"{name}.h5", "--compress")
    data = yt.load(f"{name}.h5")
    assert float(data.current_time) == expected["time"], name
    check_values(data, "chombo", expected, name)
    if "yt will show" not in said and "formula" in expected:
        check_places(data, "chombo", expected, name)
    for number, species in enumerate(expected["particles"].values()):
        everything = data.all_data()
        own = everything["io", "particle_species_number"].d == number if len(expected["particles"]) > 1 else ...
        check_particles(lambda field: everything["io", field.replace("radius", "radius_")].d[own], species, name)


def check_repaired(name, path, expected):
    convert("--portable", path, name)
    data = yt.load(name)
    check_values(data, "boxlib", expected, name)
    check_places(data, "boxlib", expected, name)
    for kind, species in expected["particles"].items():
        check_particles(lambda field: data.all_data()[kind, field].d, species, name)


def check_covering_grid(path, variable):
    data = yt.load(path)
    for level in 0, 2:
        convert("--level", level, "-v", variable, path, "grid.npy")
        grid = data.covering_grid(level, data.domain_left_edge, data.domain_dimensions * 2**level)
        assert (numpy.load("grid.npy") == grid["boxlib", variable].d).all(), level
    everything = data.all_data()
    integral = float((everything["boxlib", variable] * everything["index", "cell_volume"]).sum())
    assert_close(inspect(path)["integrals"][variable], integral)


# Loading takes yt a good part of a second, so these are the samples that differ for the writers.
HDF5 = "1d_single 2d_names 2d_particles 3d_3lev_multifile 3d_ieee32_be 3d_particles 3d_single".split()
REPAIRED = "2d_ghost 2d_r4_negidx 3d_particles 3d_vismf4_f32".split()
for name, path, expected in samples():
    everything = os.environ.get("EVERY_SAMPLE") and expected["kind"] == "plotfile" and name not in MIXED_RATIOS
    if name in HDF5 or everything:
        check_hdf5(name, path, expected)
    if name in REPAIRED or (everything and name != "2d_names"):
        check_repaired(name, path, expected)
    if name == "3d_3lev_multifile":
        check_covering_grid(path, expected["variables"][0])
