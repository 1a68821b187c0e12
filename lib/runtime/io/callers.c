/* Which code uses a file. A stack is taken at the first call, and again each time that the time
 * spent has doubled, so the one that is kept is most likely that of the costliest calls. */
#include "runtime/io/files.h"
#include "runtime/unwind/callpath.h"

/* Python, HDF5 and MPI can put some 40 frames between the user's line and the system call. */
enum { MOST_FRAMES = 64, FREE_STACKS = 32, RUN_PER_STACK = 1024, FILE_PER_STACK = 64 };

/* Apart, so that a flood of imports does not use up what the first writes need. Threads race for
 * these, which only makes the bound less exact. */
static struct budget {
    uint64_t stacks, ticks, since;
} budgets[FILE_WORKS];

static bool can_afford(const struct budget *budget, uint64_t file_ticks, uint64_t now)
{
    uint64_t stacks = budget->stacks;
    return stacks < FREE_STACKS || budget->ticks * RUN_PER_STACK < now - budget->since ||
           budget->ticks / stacks * FILE_PER_STACK < file_ticks;
}

void file_note_caller(enum file_work work, uint64_t ticks, uint64_t *due, uint32_t *callpath)
{
    struct budget *budget = &budgets[work];
    uint64_t began = clock_ticks();
    *due = 2 * ticks + 1;
    if (!can_afford(budget, ticks, began) || !recorder_is_this_process())
        return;
    uint32_t taken = callpath_take(NULL, MOST_FRAMES);
    if (taken)
        *callpath = taken;
    if (!budget->stacks++)
        budget->since = began;
    budget->ticks += clock_ticks() - began;
}
