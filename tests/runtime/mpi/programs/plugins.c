/* Loads, calls and unloads each library that is named. With -DPLUGIN, it is such a library. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef PLUGIN
int work(void);

#line PLUGIN
int work(void)
{
    return MPI_Barrier(MPI_COMM_SELF) + 1;
}
#else
int main(int argc, char **argv)
{
    MPI_Init(NULL, NULL);
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        int (*work)(void) = dlsym(plugin, "work");
        printf("%p\n", (void *)work);
        work();
        dlclose(plugin);
    }
    MPI_Comm_size(MPI_COMM_SELF, &argc);
    return MPI_Finalize();
}
#endif
