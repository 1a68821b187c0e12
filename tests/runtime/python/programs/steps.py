"""Computes, talks, writes, and then reads the pipe `go`. The tests find lines by their @marks."""
import os, time
import h5py
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD


class Solver:
    def step(self):
        end = time.thread_time() + 0.3
        while time.thread_time() < end:
            sum(i * i for i in range(1000))  # @compute
        comm.Allreduce(MPI.IN_PLACE, np.ones(4))  # @reduce

    def save(self):
        with h5py.File(f"field{comm.rank}.h5", "w") as file:
            file["u"] = np.ones(1 << 20)  # @save

    def wait(self):
        if comm.rank == 0:
            os.mkdir("ready")
            open("go").read()  # @read
        comm.Barrier()  # @barrier


solver = Solver()
solver.step()
solver.save()
solver.wait()
