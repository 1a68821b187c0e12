/* Built twice, with frames of different sizes, so that one's unwind table is wrong for the other.
 */
#ifndef FRAME
#define FRAME 200
#endif

void store(volatile int *place);

void store(volatile int *place)
{
    volatile int locals[FRAME];
    for (int i = 0; i < FRAME; i++)
        locals[i] = i;
    *place = locals[1]; /* store */
}
