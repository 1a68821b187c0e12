"""For pvpython: every cell of what convert-plotfile writes, against the samples' formula."""
import numpy
from paraview import simple
from plotfiles import *
from vtkmodules.util.numpy_support import vtk_to_numpy

# VTK's AMR readers crash on ratios that differ between axes.
UNREADABLE = "2d_aniso"


def check(reader, expected, name, said=""):
    variable, formula = expected["variables"][0], expected["formula"]
    for selection in "CellArrayStatus", "CellArrays":
        if selection in reader.ListProperties():
            setattr(reader, selection, [variable])
    if "Level" in reader.ListProperties():
        reader.Level = len(expected["levels"])
    reader.UpdatePipeline()
    mesh = reader.GetClientSideObject().GetOutputDataObject(0)
    assert mesh.GetNumberOfLevels() == len(expected["levels"]), name
    for number, level in enumerate(expected["levels"]):
        count = 0
        for box in range(mesh.GetNumberOfDataSets(number)):
            grid = mesh.GetDataSet(number, box)
            found = vtk_to_numpy(grid.GetCellData().GetArray(variable))
            shape = [max(points - 1, 1) for points in grid.GetDimensions()]
            value = formula["base"] + 5 * number + formula["t"]
            for axis, index in enumerate(numpy.indices(shape)[:expected["dim"]]):
                position = grid.GetBounds()[2 * axis] + (index + 0.5) * grid.GetSpacing()[axis]
                value = value + formula["gradient"][axis] * position
            close = numpy.isclose(found, value.ravel("F") * formula["scale"][0], rtol=1e-6)
            excused = "one cell thick" in said and 1 in shape[:expected["dim"]]
            assert excused or (close | ~numpy.isfinite(found)).all(), (name, number, box, grid.GetBounds())
            count += len(found)
        assert count == level["cells"], (name, number)
    simple.Delete(reader)
    print("ok", name)


assert "VisItChomboReader" in dir(simple), "this ParaView lacks the Chombo reader, as Debian's does"
for name, path, expected in samples():
    if expected["kind"] != "plotfile" or name == UNREADABLE:
        continue
    convert(path, f"{name}.hdf")
    check(simple.OpenDataFile(f"{name}.hdf"), expected, f"{name} as VTKHDF")
    if expected["dim"] == 1:
        continue
    said = convert(path, f"{name}.h5", "--compress")
    check(simple.VisItChomboReader(FileName=[f"{name}.h5"]), expected, f"{name} as Chombo", said)
    convert("--portable", path, f"plt_{name}")
    expected["variables"][0] = expected["variables"][0].replace(" ", "_")
    check(simple.AMReXBoxLibGridReader(FileNames=[f"plt_{name}"]), expected, f"{name} repaired")
