"""Correct calls and then one mistake of each kind, on two ranks, at the lines marked @NAME."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, other = world.rank, 1 - world.rank
ints, reals = array("i", [1] * 8), array("d", [1.0])

world.sendrecv(world.allgather(world.bcast({"a": rank})), other, source=other)
MPI.Request.waitall([world.isend([rank], other), world.irecv(source=other)])
world.allreduce(rank)

world.Allreduce(MPI.IN_PLACE, ints, MPI.MAX if rank else MPI.SUM)  # @operator
reals[0] = float("nan") if rank else 1.0
world.Allreduce(MPI.IN_PLACE, reals)  # @nan
if rank == 0:
    request = world.Isend(ints, 1, 1)  # @changed
    ints[3] += 1
    request.Wait()
    unwaited = world.Isend(reals, 1, 2)  # @unwaited
else:
    world.Recv(ints, 0, 1)
    world.Recv(ints, 0, 2)  # @type
window = MPI.Win.Create(ints, 4, comm=world)
window.Fence()
mine = array("i", [rank])
window.Put(mine, 0, 2)  # @conflict
window.Fence()
window.Free()
world.Send(mine, other, 3)  # @buffered
world.Recv(mine, other, 3)
if rank == 0:
    world.Send(mine, 1, 77)  # @unreceived
