"""Ends or waits in the way that its argument names. The tests find lines by their @marks."""
import ctypes, faulthandler, itertools, os, sys, threading, time

libc = ctypes.CDLL(None)


class Grid:
    def cells(self, count, end):
        for cell in range(count):
            yield end(cell)

    def total(self, end):
        def compare(a, b):
            return sum(self.cells(3, end))

        callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
        libc.qsort((ctypes.c_int * 2)(), 2, 4, callback)


def größe(cell):
    step, name, ratio, done, big = -7, "halo", 0.25, True, 2**40
    return ctypes.string_at(8)  # @crash


def crash():
    faulthandler.enable(all_threads=False)
    thread = threading.Thread(target=lambda: Grid().total(größe))
    thread.start()
    thread.join()


def lock():
    held = threading.Lock()
    held.acquire()
    held.acquire()  # @lock


def gil():
    """PyDLL's functions keep the GIL. This thread loses it within one line, whenever that is."""
    never_posted = ctypes.create_string_buffer(64)
    holder = threading.Thread(target=ctypes.PyDLL(None).sem_wait, args=[never_posted])
    holder.start(), any(map(time.sleep, itertools.repeat(0.01)))  # @gil


def raises():
    import json

    json.loads("{")  # @raises


def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        for i in range(20000):
            i * i  # @spin


def split():
    spin(0.3)
    spin_more()
    os.kill(os.getpid(), 9)


def spin_more():
    spin(0.9)


def generate():
    """Each code object takes the address of the last, and the one that crashes is unlike them."""
    for i in range(int(sys.argv[2])):
        exec(compile("for i in range(50): pass", f"<made {i}>", "exec"))
    exec(compile("\n\nctypes.string_at(8)", "/last.py", "exec"))


if __name__ != "ways":
    globals()[sys.argv[1]]()
