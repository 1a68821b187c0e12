from mpi4py import MPI

world = MPI.COMM_WORLD
other = 1 - world.rank
request = world.Isend(bytes(100), other)
world.Recv(bytearray(1000))
request.Wait()
request = world.isend({"from": world.rank}, other)
assert world.recv() == {"from": other}
request.wait()
world.Barrier()
print("done")
