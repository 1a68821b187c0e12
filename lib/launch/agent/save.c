/* Saving the node's ranks in one file. */
#include "launch/agent/node.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "rundir/records/stored.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static struct error folder_trouble;

/* A rank that starts after the node's others have all ended, or that their agent has no room for,
 * gets an agent and a file of its own. */
static void name_part(struct node *node)
{
    struct agent_settings *settings = &node->settings;
    struct utsname system;
    struct error ignored;
    uname(&system);
    bool is_later = heartbeat_exists(settings->run.folder, system.nodename);
    if (is_later)
        heartbeats_read(&node->earlier_ranks, settings->run.folder, &ignored);
    if (is_later || settings->overflow)
        snprintf(settings->part, sizeof settings->part, "%s-r%d", system.nodename,
                 settings->placement.rank);
    else
        snprintf(settings->part, sizeof settings->part, "%s", system.nodename);
}

void node_open_folder(struct node *node)
{
    struct agent_settings *settings = &node->settings;
    node->has_folder = board_claim(&settings->run, settings->key, &folder_trouble) == 0;
    const char *folder = settings->run.folder;
    if (node->has_folder && settings->placement.launched)
        node->is_second_start = settings->driven
                                    ? !board_claim_for_launcher(folder, settings->placement.key)
                                    : board_is_old(folder);
    if (!*settings->part)
        name_part(node);
}

double node_profile_bytes(const struct node *node)
{
    double bytes = 0;
    EACH_MEMBER (node, member)
        for (int i = 0; i < TABLE_COUNT; i++)
            bytes += (double)segment_count(member->segment, i) * table_shapes[i].record_size;
    return bytes;
}

static bool has_rank(const struct node *node, int32_t rank)
{
    EACH_MEMBER (node, member)
        if (member->segment->rank.rank == rank)
            return true;
    return false;
}

static bool saved_ranks_are_ours(const struct node *node)
{
    struct error ignored;
    struct stored_reader reader;
    struct view view;
    size_t size;
    char *path = xasprintf("%s/%s" RUNFILE_PROFILE, node->settings.run.folder, node->settings.part);
    char *bytes = file_read(path, SIZE_MAX / 2, &size, &ignored);
    bool ours = true, readable = bytes && !stored_begin(&reader, bytes, size);
    while (ours && readable && reader.ranks_left && !stored_next(&reader, &view))
        ours = has_rank(node, view.rank.rank);
    free(bytes);
    free(path);
    return ours;
}

/* An agent that takes over from a killed one may lack ranks that the other had saved. */
static void name_profile(struct node *node)
{
    const struct agent_settings *settings = &node->settings;
    node->profile_part = saved_ranks_are_ours(node)
                             ? xstrdup(settings->part)
                             : xasprintf("%s-r%d", settings->part, settings->placement.rank);
}

static void note_memory_limit(const struct node *node, const struct member *member)
{
    struct segment *segment = member->segment;
    if (!node->memory.fullest.limit_bytes)
        return;
    struct memory_limit_record *record = segment_count(segment, TABLE_memory_limit)
                                             ? SEGMENT_RECORDS(segment, memory_limit)
                                             : SEGMENT_ADD(segment, memory_limit);
    if (!record)
        return;
    uint32_t kills = record->kills;
    if (segment->rank.state == RANK_SIGNALLED && !kills)
        kills = memory_limit_kills(&member->limit);
    /* Files in /dev/shm outlive the kill, and may have grown since the last look. */
    uint64_t shared_bytes = record->shared_bytes;
    if (kills && !record->kills)
        shared_bytes = memory_limit_read(&member->limit, "/proc").shared_bytes;
    *record = node->memory.fullest;
    record->kills = kills;
    if (kills && shared_bytes > record->shared_bytes)
        record->shared_bytes = shared_bytes;
}

void node_save(struct node *node, bool durably)
{
    if (!node->profile_part)
        name_profile(node);
    struct segment **segments = xcalloc(node->member_count, sizeof *segments);
    uint32_t count = 0;

    EACH_MEMBER (node, member) {
        if (member_is_running(member))
            segment_measure(member->segment);
        note_memory_limit(node, member);
        segments[count++] = member->segment;
    }
    struct run *run = &node->settings.run;
    enum save_mode care = durably ? SAVE_DURABLY : SAVE_QUICKLY;
    bool saved =
        node->has_folder && stored_save(run, node->profile_part, segments, count, care) == 0;
    if (!saved && node->has_folder && (errno == ENOENT || errno == ENOTDIR)) {
        board_restore(run, node->settings.key);
        saved = stored_save(run, node->profile_part, segments, count, care) == 0;
    }
    if (!saved && node->has_folder)
        error_system(&folder_trouble, "%s", run->folder);
    if (!saved && !node->warned)
        node_say(node, "the profile cannot be saved: %s", folder_trouble.text);
    node->warned |= !saved;
    node->unsaved = false;
    node_keep_scripts(node);
    free(segments);
}
