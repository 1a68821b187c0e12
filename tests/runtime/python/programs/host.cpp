// A C++ program that embeds Python, which calls back into it.
#include <Python.h>

extern "C" void host_fault(int *nowhere)
{
    *nowhere = 1; // @fault
}

int main()
{
    Py_Initialize();
    PyRun_SimpleString("import ctypes\n"
                       "def steer(): ctypes.CDLL(None).host_fault(None)\n"
                       "steer()\n");
    return Py_FinalizeEx();
}
