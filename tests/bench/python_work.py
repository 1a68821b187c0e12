"""The workloads of bench_python.sh that take one process. Each prints its figures."""
import itertools, sys, time


class Body:
    def __init__(self, i):
        self.place, self.speed = [i, i * i % 7, -i], [0.0] * 3

    def pull(self, other):
        gap = [a - b for a, b in zip(other.place, self.place)]
        force = (1 + sum(x * x for x in gap)) ** -1.5
        self.speed = [v + force * x for v, x in zip(self.speed, gap)]


def orbit(steps):
    bodies = [Body(i) for i in range(10)]
    for _ in range(steps):
        for body, other in itertools.permutations(bodies, 2):
            body.pull(other)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def interpret():
    """Seconds of calls, comprehensions and small objects."""
    print("figures", seconds(orbit, 8000))


def calls():
    """The least nanoseconds for a collective call, and for a send."""
    from mpi4py import MPI

    comm, nowhere, cell = MPI.COMM_WORLD, MPI.PROC_NULL, [bytearray(8), MPI.DOUBLE]

    def barriers(count):
        for _ in range(count):
            comm.Barrier()

    def sends(count):
        for _ in range(count):
            comm.Send(cell, nowhere)

    print("figures", *(min(seconds(work, 5000) for _ in range(100)) / 5e-6 for work in (barriers, sends)))


def part_a(): orbit(4)
def part_b(): sum(i * i for i in range(20000))
def part_c(): sorted(range(3000), key=lambda i: str(i)[::-1])
def part_d(): bytes(1 << 20).count(1)


def split():
    """Each part's name and seconds. They take turns every millisecond or so."""
    times = dict.fromkeys([part_a, part_b, part_c, part_d], 0)
    while sum(times.values()) < 8:
        for part in times:
            times[part] += seconds(part)
    for part, taken in times.items():
        print(part.__name__, taken)


def generate():
    """A million code objects, each of which has a name of its own and lives for one call."""
    code = compile("for i in range(100): pass", "<made>", "exec")
    for i in range(1_000_000):
        exec(code.replace(co_name=f"made_{i}", co_filename=f"<made {i}>"), {})


globals()[sys.argv[1]]()
