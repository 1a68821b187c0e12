/* A library that faults.c loads while it runs. */
void filter(int *cell);

void filter(int *cell)
{
    *cell = 1; /* FAULT plugin */
}
