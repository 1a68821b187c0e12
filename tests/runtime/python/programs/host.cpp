// A C++ program that embeds Python, which calls back into it.
#include <Python.h>

extern "C" void host_fault(int *nowhere)
{
    *nowhere = 1; // @fault
}

int main(int, char **argv)
{
    Py_Initialize();
    PyRun_SimpleString(argv[1]); // @run
    return Py_FinalizeEx();
}
