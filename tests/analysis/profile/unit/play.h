/* play.h: simulated ranks whose every MPI call is chosen. A test adds work to a player's `now`. */
#ifndef RANKWISE_TESTS_PLAY_H
#define RANKWISE_TESTS_PLAY_H

#include "simulate.h"

#include "analysis/tables/tables.h"

enum { MOST_RANKS = 64 };

/* A rank's clock counts seconds from the return of MPI_Init. */
extern struct player {
    struct segment *segment;
    struct activity_record *activity;
    struct mpi_record *totals[CALL_COUNT];
    struct peer_record *peers[MOST_RANKS];
    double now;
    uint64_t collectives;
    bool hidden; /* between windows */
} players[MOST_RANKS];
extern int player_count;

uint64_t player_ticks(const struct player *player, double time_s);

void play_begin(int ranks);
/* A large one holds its sender up too. */
void play_message(int from, int to, double transfer_s, int bytes);
void play_collective(enum mpi_call call, double transfer_s);
/* In each step the ranks work for a second, one after another. */
void play_chain(int steps, double transfer_s);
/* Close all ranks' windows, or open them again. */
void play_hide(bool hidden);
void play_finish(void);

void assert_factors(const struct profile *profile, double balance, double serialisation,
                    double transfer, double tolerance);
void assert_only_finding(const struct profile *profile, const char *kind);
const void *first_row(const struct profile *profile, const struct profile_table *type);

#endif
