/* A heartbeat is rewritten in place, which NFS shows to the next reader that opens it. A renamed
 * file could stay unseen for as long as the folder's entries are cached. */
#include "rundir/live/board.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/sigsafe/folder.h"
#include "common/sigsafe/hash.h"
#include "common/words.h"
#include "rundir/folder/access.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VERSION = 1, LAYOUT = VERSION << 16 | sizeof(struct beat_rank), LARGEST_FILE = 16 << 20 };

size_t heartbeat_size(const struct beat_node *node)
{
    return sizeof *node + node->rank_count * sizeof *node->ranks;
}

static uint64_t checksum(const struct beat_node *node)
{
    uint64_t hash = 0, word;
    for (size_t at = offsetof(struct beat_node, serial); at < heartbeat_size(node);
         at += sizeof word) {
        memcpy(&word, (const char *)node + at, sizeof word);
        hash = hash_number(hash, word);
    }
    return hash;
}

int heartbeat_write(struct beat_node *node, const char *folder, const char *part)
{
    node->layout = LAYOUT;
    node->unix_ns = clock_ns(CLOCK_REALTIME);
    node->checksum = checksum(node);
    char *name = xasprintf(BOARD_FOLDER "/%s.beat", part);
    int fd = run_file_create(folder, name, O_WRONLY);
    free(name);
    if (fd < 0)
        return -1;
    int result = write_all(fd, node, heartbeat_size(node));
    return close(fd) < 0 ? -1 : result;
}

bool heartbeat_exists(const char *folder, const char *part)
{
    char *path = xasprintf("%s/" BOARD_FOLDER "/%s.beat", folder, part);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static bool is_sound(const struct beat_node *node, size_t size)
{
    return size >= sizeof *node && node->layout == LAYOUT && heartbeat_size(node) <= size &&
           node->checksum == checksum(node);
}

static void end_strings(struct beat_node *node)
{
    node->host[sizeof node->host - 1] = node->socket[sizeof node->socket - 1] = '\0';
    for (struct beat_rank *rank = node->ranks; rank < node->ranks + node->rank_count; rank++) {
        rank->zone.name[BEAT_NAME_SIZE - 1] = '\0';
        for (int i = 0; i < BEAT_HOTTEST; i++)
            rank->hottest[i].name[BEAT_NAME_SIZE - 1] = '\0';
    }
}

/* A read can meet a write half way. */
static struct beat_node *read_node(const char *path)
{
    enum { ATTEMPTS = 3, PAUSE_US = 500 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct error ignored;
        size_t size;
        struct beat_node *node = (void *)file_read(path, LARGEST_FILE, &size, &ignored);
        if (node && is_sound(node, size)) {
            end_strings(node);
            return node;
        }
        free(node);
        usleep(PAUSE_US);
    }
    return NULL;
}

int heartbeats_read(struct heartbeats *beats, const char *folder, struct error *err)
{
    heartbeats_clear(beats);
    char *board = xasprintf("%s/" BOARD_FOLDER, folder);
    struct words names = {0};
    int cause = file_list(&names, board, "*.beat") < 0 && errno != ENOTDIR ? errno : ENOENT;
    for (size_t i = 0; i < names.count; i++) {
        char *path = xasprintf("%s/%s", board, names.items[i]);
        struct beat_node *node = read_node(path);
        if (node)
            *APPEND(beats->nodes, beats->count) = node;
        else
            beats->unreadable++;
        free(path);
    }
    words_clear(&names);
    free(board);
    if (beats->count)
        return 0;
    errno = cause;
    if (cause != ENOENT)
        return error_system(err, "%s", folder);
    return error_set(err,
                     "%s: no node has written a heartbeat there; was the job started with "
                     "profile-ranks or debug-ranks?",
                     folder);
}

void heartbeats_clear(struct heartbeats *beats)
{
    for (size_t i = 0; i < beats->count; i++)
        free(beats->nodes[i]);
    free(beats->nodes);
    *beats = (struct heartbeats){0};
}

bool heartbeat_is_silent(const struct beat_node *node)
{
    const double slack_s = 30; /* for a slow save, and for clocks that differ */
    double age_s = ((double)clock_ns(CLOCK_REALTIME) - (double)node->unix_ns) / 1e9;
    return !node->over && age_s > slack_s + 3 * node->period_s;
}

bool heartbeats_are_whole(const struct heartbeats *beats)
{
    int64_t seen = 0, expected = 1;
    for (size_t i = 0; i < beats->count; i++) {
        seen += beats->nodes[i]->rank_count;
        if (beats->nodes[i]->job_ranks > expected)
            expected = beats->nodes[i]->job_ranks;
    }
    return seen >= expected;
}

static bool is_live(const struct beat_node *node)
{
    return !node->over && !heartbeat_is_silent(node);
}

bool heartbeats_are_live(const struct heartbeats *beats)
{
    for (size_t i = 0; i < beats->count; i++)
        if (is_live(beats->nodes[i]))
            return true;
    return false;
}

bool heartbeats_are_halted(const struct heartbeats *beats)
{
    for (size_t i = 0; i < beats->count; i++)
        if (is_live(beats->nodes[i]) && !beats->nodes[i]->halted)
            return false;
    return !beats->unreadable;
}
