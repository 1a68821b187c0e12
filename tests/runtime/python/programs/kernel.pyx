# cython: language_level=3
cdef double read_cell(double *cells, long i) nogil:
    cdef double value = cells[i]  # @read
    return value * 2


cdef class Mesh:
    cdef double *cells

    def smooth(self, long n):
        cdef double total = 0
        for i in range(n):
            total += read_cell(self.cells, i)  # @smooth
        return total


def fail():
    raise ValueError("no cells")  # @fail


def once_more(callback):
    callback()  # @once
