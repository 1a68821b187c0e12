/* The loop writes one element too many, which goes unnoticed in an ordinary run. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    long cells = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    double *grid = calloc(cells, sizeof *grid);
    for (long i = 0; i <= cells; i++)
        grid[i] = 0.5 * (double)i;
    printf("%g\n", grid[cells - 1]);
    free(grid);
    return 0;
}
