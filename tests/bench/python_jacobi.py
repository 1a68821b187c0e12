"""Jacobi's method on strips of a square, as it is usually written with mpi4py and NumPy."""
import sys
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
above = comm.rank - 1 if comm.rank > 0 else MPI.PROC_NULL
below = comm.rank + 1 if comm.rank + 1 < comm.size else MPI.PROC_NULL


def sweep(u):
    comm.Sendrecv(u[1], above, recvbuf=u[-1], source=below)
    comm.Sendrecv(u[-2], below, recvbuf=u[0], source=above)
    new = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    change = np.abs(new - u[1:-1, 1:-1]).max()
    u[1:-1, 1:-1] = new
    return comm.allreduce(float(change), MPI.MAX)


u = np.ones((256, 512))
u[:, 0] = 2
for _ in range(int(sys.argv[1])):
    change = sweep(u)
if comm.rank == 0:
    print(change)
