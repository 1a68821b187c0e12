/* load_privately LIBRARY: run its main, with MPI loaded as Python loads it. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    return library ? ((int (*)(int, char **))dlsym(library, "main"))(argc, argv) : 2;
}
