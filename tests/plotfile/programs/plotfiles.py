"""For the tests: the samples, the commands, and a plotfile writer that shares no code with ours."""
import glob
import itertools
import json
import math
import os
import struct
import subprocess

SAMPLES = os.environ.get("SAMPLES", "")


def samples():
    """The name, the path and the expected values of each sample."""
    found = sorted(glob.glob(f"{SAMPLES}/*.expected.json"))
    assert found, SAMPLES
    for path in found:
        with open(path) as file:
            expected = json.load(file)
        yield os.path.basename(path).split(".")[0], f"{SAMPLES}/{expected['path']}", expected


def command(*words, status=0):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    assert done.returncode == status, (words, done.returncode, done.stdout, done.stderr)
    return done


def inspect(*words):
    return json.loads(command("inspect-plotfile", "--format", "json", *words).stdout)


def compare(*words, status=0):
    return json.loads(command("compare-plotfiles", "--format", "json", *words, status=status).stdout)


def convert(*words):
    """Returns what it said on stderr."""
    return command("convert-plotfile", *words).stderr


def assert_close(found, expected, where="", tolerance=1e-12):
    """FOUND may have more keys than EXPECTED."""
    if isinstance(expected, dict):
        for key in expected:
            assert key in found, f"{where}: no {key}"
            assert_close(found[key], expected[key], f"{where}.{key}", tolerance)
    elif isinstance(expected, list):
        assert len(found) == len(expected), (where, found, expected)
        for i, pair in enumerate(zip(found, expected)):
            assert_close(*pair, f"{where}[{i}]", tolerance)
    elif isinstance(expected, float):
        assert math.isclose(found, expected, rel_tol=tolerance), (where, found, expected)
    else:
        assert found == expected, (where, found, expected)


def assert_described(path, expected, name):
    skipped = "description kind path written_by vismf_version fab_format probes formula".split()
    found = inspect(path)
    assert_close(found, {key: expected[key] for key in expected if key not in skipped}, name)
    assert found["particles"].keys() == expected["particles"].keys(), name


def cut(lo, hi, side):
    """The box from LO to HI, in boxes of SIDE cells."""
    starts = itertools.product(*(range(low, high + 1, side) for low, high in zip(lo, hi)))
    return [(start, tuple(min(s + side - 1, high) for s, high in zip(start, hi))) for start in starts]


def cells(lo, hi):
    ranges = [range(low, high + 1) for low, high in zip(lo, hi)]
    return (cell[::-1] for cell in itertools.product(*ranges[::-1]))


def _box(lo, hi):
    return "({})".format(" ".join(f"({','.join(map(str, c))})" for c in (lo, hi, [0] * len(lo))))


def _put(path, *lines):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.writelines(f"{line}\n" for line in lines)


def _write_level(folder, boxes, count, value):
    os.makedirs(folder)
    places = []
    with open(f"{folder}/Cell_D_00000", "wb") as data:
        for box in boxes:
            places.append(f"FabOnDisk: Cell_D_00000 {data.tell()}")
            data.write(b"FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))")
            data.write(f"{_box(*box)} {count}\n".encode())
            values = [value(v, cell) for v in range(count) for cell in cells(*box)]
            data.write(struct.pack(f"<{len(values)}d", *values))
    table = ["", f"{len(boxes)},{count}"] + ["0," * count] * len(boxes)
    _put(f"{folder}/Cell_H", 1, 1, count, 0, f"({len(boxes)} 0", *(_box(*box) for box in boxes), ")",
         len(boxes), *places, *table, *table, "")


def write(path, shape, value, levels=None, names=("u",), step=0, coordinates=0, size=None):
    """VALUE(level, variable, cell) fills LEVELS, a list of boxes for each, with a ratio of 2."""
    dim = len(shape)
    size = size or [1] * dim
    levels = levels or [cut([0] * dim, [n - 1 for n in shape], 8)]
    ratios = [2**level for level in range(len(levels))]
    steps = [[length / n / r for length, n in zip(size, shape)] for r in ratios]

    def row(items):
        return " ".join(map(str, items))

    lines = ["HyperCLaw-V1.1", len(names), *names, dim, step / 100, len(levels) - 1, row([0] * dim),
             row(size), row([2] * (len(levels) - 1)),
             row(_box([0] * dim, [n * r - 1 for n in shape]) for r in ratios),
             row([step] * len(levels)), *map(row, steps), coordinates, 0]
    for level, boxes in enumerate(levels):
        lines += [f"{level} {len(boxes)} {step / 100}", step]
        lines += [f"{a * dx} {(b + 1) * dx}" for box in boxes for a, b, dx in zip(*box, steps[level])]
        lines.append(f"Level_{level}/Cell")
        _write_level(f"{path}/Level_{level}", boxes, len(names), lambda v, c: value(level, v, c))
    _put(f"{path}/Header", *lines)


def write_dust(path, particles):
    """A 2D species in one box. Each particle is (id, x, y, mass)."""
    _put(f"{path}/dust/Header", "Version_Two_Dot_Zero_double", 2, 1, "mass", 0, 1, len(particles),
         len(particles) + 1, 0, 1, f"0 {len(particles)} 0")
    _put(f"{path}/dust/Level_0/Particle_H", "(1 0", _box((0, 0), (7, 7)), ")")
    with open(f"{path}/dust/Level_0/DATA_00000", "wb") as data:
        data.writelines(struct.pack("<2i", particle[0], 0) for particle in particles)
        data.writelines(struct.pack("<3d", *particle[1:]) for particle in particles)
