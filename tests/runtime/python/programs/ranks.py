"""Goes wrong in the way that its argument names. The tests find lines by their @marks."""
import sys
from mpi4py import MPI

comm = MPI.COMM_WORLD


def exchange():
    if comm.rank == 0:
        print("got", len(comm.recv(source=1)))  # @first
    else:
        comm.recv(source=0)  # @second


def fail():
    if comm.rank == 1:
        {}["missing"]  # @fail
    comm.Barrier()


def hook():
    sys.excepthook = lambda *exception: comm.Abort(3)
    fail()


def silent():
    sys.excepthook = lambda *exception: None
    fail()


def caught():
    try:
        fail()
    except KeyError:
        comm.Abort(3)


def generate():
    """More lines than a rank can keep, under names that look like the user's files."""
    alone = MPI.COMM_SELF
    for i in range(30000):
        exec(compile("alone.Barrier()", f"made{i}.py", "exec"))
    fail()


def gil():
    """One thread of rank 1 keeps the GIL for ever, so its main thread never gets to the barrier."""
    if comm.rank == 1:
        from ways import gil as wait_for_gil

        wait_for_gil()
    comm.Barrier()


globals()[sys.argv[1]]()
