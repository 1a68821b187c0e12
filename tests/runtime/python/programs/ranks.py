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


globals()[sys.argv[1]]()
