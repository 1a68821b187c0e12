"""by_pyamrex DIM: AMReX writes seeded random plotfiles, we read and convert them, and AMReX reads
the particles back. The truth is the arrays that AMReX was given."""
import importlib
import shutil
import sys

import numpy
from plotfiles import *

DIM = int(sys.argv[1])
amrex = importlib.import_module(f"amrex.space{DIM}d")
NAMES = ["Y(CH2(S))", "x velocity", "a,b", "\u03c1", "=1+1", "007", "rho/rho0", '"q"']
KINDS = [name for name in ("2_1_3_1_default", f"pureSoA_{DIM}_0_default", "pureSoA_11_0_polymorphic")
         if hasattr(amrex, f"ParticleContainer_{name}")]


def box(lo, hi):
    return amrex.Box(amrex.IntVect(*map(int, lo)), amrex.IntVect(*map(int, hi)))


class Case:
    def __init__(self, seed):
        self.random = random = numpy.random.default_rng(seed)
        self.path = f"plt{DIM}{seed:04}"
        self.names = list(map(str, random.choice(NAMES, random.integers(1, 5), replace=False)))
        self.ratios = [random.choice([2, 2, 4, 3], DIM if seed % 2 else 1).repeat(1 if seed % 2 else DIM)
                       for _ in range(seed % 3)]
        self.origin, self.size = random.uniform(-5, 5, DIM), random.uniform(0.1, 9, DIM)
        self.extent = amrex.RealBox(list(self.origin), list(self.origin + self.size))
        lo = random.integers(-9, 9, DIM)
        domain = held = numpy.array([lo, lo + random.integers(6, 12, DIM)])
        self.domains, self.geometries, self.boxes, self.owners, self.fields = [], [], [], [], []
        for ratio in [1] + self.ratios:
            domain, held = domain * ratio, (held + [[1], [-1]] * numpy.array(bool(self.fields))) * ratio
            self.add_level(domain, held, int(numpy.prod(numpy.unique(ratio))))

    def add_level(self, domain, held, grain):
        """The high corners are outside. Boxes are cut on whole coarse cells."""
        boxes = amrex.BoxArray(box(held[0], held[1] - 1))
        boxes.max_size(int(self.random.integers(3, 9)) * grain)
        owners = amrex.DistributionMapping(boxes)
        field = amrex.MultiFab(boxes, owners, len(self.names), 0)
        for values in field.to_numpy():
            values[...] = self.random.uniform(1, 2, values.shape) * 10.0**self.random.integers(-30, 30)
        self.domains.append(domain)
        self.geometries.append(amrex.Geometry(box(domain[0], domain[1] - 1), self.extent, 0, [0] * DIM))
        self.boxes.append(boxes)
        self.owners.append(owners)
        self.fields.append(field)

    def container(self, kind):
        made = getattr(amrex, f"ParticleContainer_{kind}")(
            amrex.Vector_Geometry(self.geometries), amrex.Vector_DistributionMapping(self.owners),
            amrex.Vector_BoxArray(self.boxes), amrex.Vector_IntVect(self.vectors()))
        if "polymorphic" in kind:
            made.arena = amrex.The_Arena()
        return made

    def vectors(self):
        return [amrex.IntVect(*map(int, ratio)) for ratio in self.ratios]

    def write(self):
        amrex.write_multi_level_plotfile(self.path, self.fields, self.names, self.geometries, 0.1,
                                         [7] * len(self.fields), self.vectors(), "Other-V2",
                                         *self.random.choice([["Level_", "Cell"], ["L", "state"]]))
        for kind in KINDS:
            start = getattr(amrex, f"ParticleInitType_{kind.rsplit('_', 1)[0]}")()
            start.real_array_data = list(self.random.random(len(start.real_array_data)))
            start.int_array_data = [-3] * len(start.int_array_data)
            particles = self.container(kind)
            count = int(self.random.choice([0, 3, 5000]))
            if count:
                particles.init_random(count, 1, start, False, self.extent)
            particles.write_plotfile(self.path, kind)
            yield kind, count

    def covering(self):
        """The finest values everywhere."""
        array = numpy.zeros([*numpy.diff(self.domains[0], axis=0)[0], len(self.names)])
        for ratio, domain, field in zip([[1] * DIM] + self.ratios, self.domains, self.fields):
            for axis in range(DIM):
                array = array.repeat(ratio[axis], axis)
            for number, values in enumerate(field.to_numpy()):
                lo = numpy.array(list(field.box_array()[number].small_end)) - domain[0]
                values = values.reshape(*values.shape[:DIM], -1)
                array[tuple(slice(a, a + n) for a, n in zip(lo, values.shape))] = values
        return array


def check_mesh(case):
    array, found = case.covering(), inspect(case.path)
    convert(case.path, f"{case.path}.npy")
    assert (numpy.load(f"{case.path}.npy").reshape(array.shape) == array).all(), case.path
    for number, name in enumerate(case.names):
        assert_close(found["integrals"][name], array[..., number].mean() * case.size.prod(), case.path)
    cell = case.random.integers(array.shape[:-1])
    point = case.origin + (cell + 0.5) * case.size / array.shape[:-1]
    values = inspect("--at=" + ",".join(map(str, point)), case.path)["values"]
    assert values == dict(zip(case.names, array[tuple(cell)])), case.path


def check_particles(case, counts):
    """What AMReX writes after it has read our copy equals what it wrote at first."""
    copy = f"{case.path}_copy"
    convert("--compress", case.path, f"{case.path}.h5")
    convert(f"{case.path}.h5", copy)
    for kind, count in counts.items():
        assert inspect(case.path)["particles"][kind]["count"] == count
        particles = case.container(kind)
        particles.restart(copy, kind)
        assert particles.total_number_of_particles() == count, (case.path, kind)
        shutil.rmtree(f"{copy}/{kind}")
        particles.write_plotfile(copy, kind)
    assert compare(case.path, copy)["worst"] is None


def check(seed):
    case = Case(seed)
    counts = dict(case.write())
    check_mesh(case)
    check_particles(case, counts)
    print("ok", case.path, counts)


amrex.initialize(["amrex.verbose=0", "tiny_profiler.enabled=0", "particles.do_tiling=0"])
for number in range(18):
    check(number)
amrex.finalize()
