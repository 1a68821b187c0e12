/* Opens the libpython that its first argument names, as a plug-in's host does, and runs the second
 * argument in it. Then it closes the library, and aborts if there is a third. */
#include <dlfcn.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return 2;
    ((void (*)(void))dlsym(library, "Py_Initialize"))();
    ((int (*)(const char *))dlsym(library, "PyRun_SimpleString"))(argv[2]);
    ((void (*)(void))dlsym(library, "Py_Finalize"))();
    dlclose(library);
    if (argc > 3)
        abort(); // @abort
    return 0;
}
