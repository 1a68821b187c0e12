/* A time loop whose parts are timed as zones. */
#include <rankwise.h>

enum { CELLS = 1000000 };

static double field[CELLS];

static void add_source(void)
{
    RANKWISE_ZONE("add source");
    field[CELLS / 2] += 1;
}

static void advance(void)
{
    RANKWISE_ZONE("advance");
    add_source();
    for (int i = 1; i < CELLS - 1; i++)
        field[i] = (field[i - 1] + field[i + 1]) / 2 + 1;
}

int main(void)
{
    for (int step = 0; step < 20; step++)
        advance();
    return 0;
}
