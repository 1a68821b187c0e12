#include "play.h"

struct player players[MOST_RANKS];
int player_count;

uint64_t player_ticks(const struct player *player, double time_s)
{
    return player->segment->rank.start.ticks + ticks_of(time_s);
}

void play_begin(int ranks)
{
    player_count = ranks;
    for (int i = 0; i < ranks; i++) {
        struct segment *segment = simulate_rank(i, ranks, 0);
        players[i] = (struct player){segment, SEGMENT_ADD(segment, activity)};
        segment->rank.start_unix_ns = players[0].segment->rank.start_unix_ns;
        players[i].activity->thread = 1;
        *SEGMENT_ADD(segment, mpi_start) =
            (struct mpi_start_record){.ticks = player_ticks(&players[i], 0), .thread = 1};
    }
}

static void note(const struct player *player, struct window_record record)
{
    if (!player->hidden)
        *SEGMENT_ADD(player->segment, window) = record;
}

static void call_until(struct player *player, enum mpi_call call, double end)
{
    if (!player->totals[call])
        player->totals[call] = simulate_calls(player->segment, call, 0, 0, 0);
    uint64_t ticks = ticks_of(end - player->now);
    player->totals[call]->calls++;
    player->totals[call]->ticks += ticks;
    player->activity->ticks += ticks;
    player->activity->entered = player_ticks(player, player->now);
    player->now = end;
    note(player, (struct window_record){WINDOW_CALL, call, (float)ticks,
                                        .ended = player_ticks(player, end)});
}

static void note_message(struct player *player, enum window_kind kind, int rank, int bytes)
{
    if (!player->peers[rank])
        *(player->peers[rank] = SEGMENT_ADD(player->segment, peer)) =
            (struct peer_record){.rank = rank, .thread = 1};
    struct peer_record *peer = player->peers[rank];
    uint32_t nth = kind == WINDOW_SENT ? ++peer->sends_begun : ++peer->receives_finished;
    note(player, (struct window_record){kind, .message = {rank, nth, 0, size_class(bytes)}});
}

void play_message(int from, int to, double transfer_s, int bytes)
{
    double arrives = fmax(players[from].now, players[to].now) + transfer_s;
    note_message(&players[from], WINDOW_SENT, to, bytes);
    call_until(&players[from], CALL_Send, bytes > 4096 ? arrives : players[from].now + 1e-9);
    note_message(&players[to], WINDOW_RECEIVED, from, bytes);
    call_until(&players[to], CALL_Recv, arrives);
}

void play_collective(enum mpi_call call, double transfer_s)
{
    double latest = 0;
    for (int i = 0; i < player_count; i++)
        latest = fmax(latest, players[i].now);
    for (struct player *player = players; player < players + player_count; player++) {
        note(player,
             (struct window_record){WINDOW_COLLECTIVE, .collective = {++player->collectives}});
        call_until(player, call, latest + transfer_s);
    }
}

void play_finish(void)
{
    play_collective(CALL_Finalize, 0);
    for (struct player *player = players; player < players + player_count; player++) {
        struct rank_record *rank = &player->segment->rank;
        rank->end =
            (struct instant){player_ticks(player, player->now), (int64_t)ticks_of(player->now)};
        rank->user_ns = rank->end.monotonic_ns;
    }
}

void play_chain(int steps, double transfer_s)
{
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < player_count; i++) {
            players[i].now += 1;
            if (i + 1 < player_count)
                play_message(i, i + 1, transfer_s, 8);
        }
        play_collective(CALL_Barrier, transfer_s);
    }
}

void play_hide(bool hidden)
{
    for (struct player *player = players; player < players + player_count; player++) {
        struct window_record *records = SEGMENT_RECORDS(player->segment, window);
        if (hidden)
            note(player,
                 (struct window_record){WINDOW_GAP, .gap = {player_ticks(player, player->now)}});
        else
            records[segment_count(player->segment, TABLE_window) - 1].gap.until =
                player_ticks(player, player->now);
        player->hidden = hidden;
    }
}

void assert_factors(const struct profile *profile, double balance, double serialisation,
                    double transfer, double tolerance)
{
    const double *factors = profile->efficiency.factors;
    if (!(fabs(factors[FACTOR_LOAD_BALANCE] - balance) <= tolerance &&
          fabs(factors[FACTOR_SERIALISATION] - serialisation) <= tolerance &&
          fabs(factors[FACTOR_TRANSFER] - transfer) <= tolerance &&
          fabs(factors[FACTOR_PARALLEL] - balance * serialisation * transfer) <= tolerance))
        fail_msg("not %g, %g and %g:\n%s", balance, serialisation, transfer,
                 simulate_export(profile, "text"));
}

void assert_only_finding(const struct profile *profile, const char *kind)
{
    if (profile->finding_count != 1 || strcmp(profile->findings->kind, kind) != 0)
        fail_msg("not just %s:\n%s", kind, simulate_export(profile, "text"));
}

const void *first_row(const struct profile *profile, const struct profile_table *type)
{
    struct data_table table = profile_list(profile, type, IN_JSON, SIZE_MAX);
    assert_true(table.count > 0);
    return table.rows;
}
