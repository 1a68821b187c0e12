"""Two ranks swap a value. Both receive first, so they deadlock."""
from mpi4py import MPI

comm = MPI.COMM_WORLD


class Strip:
    def swap(self, edge):
        ghost = comm.recv(source=1 - comm.rank)
        comm.send(edge, dest=1 - comm.rank)
        return ghost


Strip().swap(1.5)
