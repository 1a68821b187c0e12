#include "solver/stop.h"

#include "common/memory.h"
#include "solver/world.h"

#include <stdatomic.h>

static const int early_signals[] = {SIGUSR1, SIGUSR2};
static struct sigaction earlier_actions[COUNT_OF(early_signals)];
static atomic_int received;

static void note(int number)
{
    received = number;
}

static void catch_signal(int number, struct sigaction *earlier)
{
    sigaction(number, &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART}, earlier);
}

void stop_listen_early(void)
{
    for (size_t i = 0; i < COUNT_OF(early_signals); i++)
        catch_signal(early_signals[i], &earlier_actions[i]);
}

void stop_listen(const sigset_t *signals)
{
    for (size_t i = 0; i < COUNT_OF(early_signals); i++) {
        if (sigismember(signals, early_signals[i]))
            continue;
        sigaction(early_signals[i], &earlier_actions[i], NULL);
        if (atomic_compare_exchange_strong(&received, &(int){early_signals[i]}, 0))
            raise(early_signals[i]);
    }
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigismember(signals, number) == 1)
            catch_signal(number, NULL);
}

bool stop_requested(void)
{
    return world_any(received != 0);
}
