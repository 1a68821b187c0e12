#include "output/verdict/wording.h"

#include "analysis/verdict/rule_out_of_memory.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20 };
static const double SPARE = 1.15; /* on top of what was seen, in advice */

#define BYTES(bytes) text_bytes((double)(bytes)).text

static double bytes_of(const struct heap_holder *holder, const struct memory_ruling *found)
{
    return found->was_refused ? holder->asked_bytes : holder->touched_bytes;
}

static void put_cause(FILE *out, const struct memory_ruling *found)
{
    const struct rank_memory *memory = found->memory;
    const struct heap_holder *holder = found->holder;
    fputs(found->is_inferred ? "most likely out of memory: " : "out of memory: ", out);
    switch (found->kind) {
    case MEMORY_LEAK:
        fprintf(out, "a leak of %s a second had reached %s", BYTES(memory->leak.bytes_per_s),
                BYTES(bytes_of(holder, found)));
        break;
    case MEMORY_ABSURD:
        fprintf(out, "%s %s", holder ? "one line asked for" : "a single request for",
                BYTES(holder ? holder->asked_bytes : (double)memory->refusal.bytes));
        break;
    case MEMORY_LOPSIDED:
        fprintf(out, "one rank held %s, where the others held about %s", BYTES(found->held_bytes),
                BYTES(found->typical_bytes));
        break;
    case MEMORY_SHARED_FILES:
        fprintf(out, "files in /dev/shm or another tmpfs took %s of the %s on %s",
                BYTES(memory->limit.shared_bytes), BYTES(found->limit_bytes), memory->host);
        break;
    case MEMORY_STRANGERS:
        fprintf(out, "the ranks held only %s of the %s on %s, and other processes the rest",
                BYTES(found->all_held_bytes), BYTES(found->limit_bytes), memory->host);
        break;
    default:
        fputs("the job needs more than ", out);
        fprintf(out, found->limit_bytes > 0 ? "its %s" : "it has", BYTES(found->limit_bytes));
        if (holder)
            fprintf(out, "; the largest line alone holds %s", BYTES(bytes_of(holder, found)));
        else if (found->was_refused)
            fprintf(out, "; a request for %s was refused", BYTES(memory->refusal.bytes));
    }
}

/* The line is where the memory was allocated, and not where the rank was last seen. */
static void put_culprit(FILE *out, const struct verdict *verdict)
{
    const struct frame *where = verdict->where;
    fprintf(out, " (rank %d", verdict->first_rank);
    if (where && where->line) {
        fprintf(out, ", %s:%d", basename(where->file), where->line);
    } else if (where) {
        char *name = frame_name(where);
        fprintf(out, ", in %s", name);
        free(name);
    }
    putc(')', out);
}

static void tell_refusal(const struct wording *wording, const struct heap_refusal *refusal)
{
    char *place = refusal->where ? frame_phrase(refusal->where) : xstrdup("an unknown line");
    char *limit = refusal->address_limit > 0
                      ? xasprintf(", with %s in use of the %s that ulimit -%c allows",
                                  BYTES(refusal->address_bytes), BYTES(refusal->address_limit),
                                  refusal->is_data_limit ? 'd' : 'v')
                      : xstrdup("");
    wording_detail(wording, "a request for %" PRIu64 " bytes was refused in %s%s", refusal->bytes,
                   place, limit);
    free(place);
    free(limit);
}

static void tell_kill(const struct wording *wording, const struct memory_ruling *found)
{
    const struct rank_memory *memory = found->memory;
    char *who = found->victim < 0
                    ? xstrdup("the ranks were killed together")
                    : xasprintf("%s killed rank %d", found->is_inferred ? "SIGKILL" : "the kernel",
                                found->victim);
    if (found->limit_bytes > 0)
        wording_detail(wording, "%s on %s, where %d rank%s held %s; %s %s", who, memory->host,
                       found->sharers, found->sharers == 1 ? "" : "s", BYTES(found->all_held_bytes),
                       memory->limit.is_cgroup ? "the limit there is" : "the node has",
                       BYTES(found->limit_bytes));
    else
        wording_detail(wording, "%s on %s", who, memory->host);
    free(who);
}

static void tell_holders(const struct wording *wording, const struct memory_ruling *found)
{
    const struct rank_memory *memory = found->memory;
    const struct heap_holder *holders = found->was_refused ? memory->by_asked : memory->by_touched;
    double least = fmax(found->held_bytes / 20, MIB);
    for (size_t i = 0; i < HEAP_HOLDERS && bytes_of(&holders[i], found) >= least; i++) {
        char *place = frame_phrase(holders[i].where);
        wording_detail(wording, "rank %d held %s that was allocated in %s", memory->rank,
                       BYTES(bytes_of(&holders[i], found)), place);
        free(place);
    }
    double other = found->held_bytes - memory->touched_bytes - memory->shared_bytes;
    if (!memory->has_heap)
        wording_note(wording,
                     "the heap of rank %d was not recorded, so it is not known which lines "
                     "allocated its memory",
                     memory->rank);
    if (!memory->has_heap || found->was_refused)
        return;
    if (memory->shared_bytes >= 2 * least)
        wording_detail(wording, "rank %d held %s of shared memory, such as MPI's buffers",
                       memory->rank, BYTES(memory->shared_bytes));
    if (other >= 4 * least)
        wording_detail(wording,
                       "rank %d held %s that no line allocated, such as static arrays, stacks, "
                       "libraries' own mappings, or freed memory that malloc kept",
                       memory->rank, BYTES(other));
}

/* As Slurm's --mem takes it, rounded up. */
static struct figure slurm_size(double bytes)
{
    struct figure size;
    double mib = ceil(bytes / MIB / 50) * 50;
    snprintf(size.text, sizeof size.text, mib < 10240 ? "%.0fM" : "%.0fG",
             mib < 10240 ? mib : ceil(mib / 1024));
    return size;
}

static void advise_more(const struct wording *wording, const struct memory_ruling *found)
{
    const struct heap_refusal *refusal = &found->memory->refusal;
    const char *first =
        found->kind == MEMORY_LOPSIDED ? "spread that data over the ranks, or " : "";
    if (found->was_refused && refusal->address_limit > 0) {
        wording_find(wording, "out_of_memory", "%sraise ulimit -%c to at least %.0f (KiB)", first,
                     refusal->is_data_limit ? 'd' : 'v',
                     ceil((refusal->address_bytes + (double)refusal->bytes) * SPARE / MIB) * 1024);
        return;
    }
    double each = found->wanted_bytes * SPARE;
    double all = found->kind == MEMORY_LOPSIDED
                     ? each + (found->all_held_bytes - found->held_bytes) * SPARE
                     : each * found->sharers;
    int fitting = (int)fmin(found->limit_bytes / each, found->sharers - 1);
    char *fewer = found->kind != MEMORY_LOPSIDED && fitting > 0
                      ? xasprintf(", or run at most %d rank%s on each node (--ntasks-per-node=%d)",
                                  fitting, fitting == 1 ? "" : "s", fitting)
                      : xstrdup("");
    wording_find(
        wording, "out_of_memory",
        "%sask for at least --mem=%s%s. This covers only what the job had allocated so far", first,
        slurm_size(fmax(all, found->limit_bytes * SPARE)).text, fewer);
    free(fewer);
}

static void advise(const struct wording *wording, const struct memory_ruling *found)
{
    uint64_t request = found->holder ? 0 : found->memory->refusal.bytes;
    switch (found->kind) {
    case MEMORY_LEAK:
        wording_find(wording, "memory_growth",
                     "free the memory that this line allocates. More memory would only delay the "
                     "failure: at this rate the job could last only %s, and each extra GiB would "
                     "add %s",
                     text_seconds(found->memory->wall_s).text,
                     text_seconds(1024.0 * MIB / found->all_bytes_per_s).text);
        break;
    case MEMORY_ABSURD:
        if (request > INT64_MAX)
            wording_find(wording, "out_of_memory",
                         "check how that size is calculated: it is a negative number, %" PRId64
                         ", which often comes from an integer overflow",
                         (int64_t)request);
        else
            wording_find(wording, "out_of_memory",
                         "check how that size is calculated before you ask for more memory: look "
                         "for an integer overflow, an unset variable or a wrong input");
        break;
    case MEMORY_SHARED_FILES:
        wording_find(
            wording, "out_of_memory",
            "remove those files or write them to a disk, because they count as the job's memory");
        break;
    case MEMORY_STRANGERS:
        wording_find(wording, "out_of_memory",
                     "check what else runs on that node, such as the ranks' child processes or "
                     "other job steps");
        break;
    default:
        advise_more(wording, found);
    }
}

void word_out_of_memory(const struct wording *wording)
{
    const struct memory_ruling *found = wording->ruling->detail;
    if (found->was_refused)
        tell_refusal(wording, &found->memory->refusal);
    if (found->kind == MEMORY_PERHAPS)
        return;
    put_cause(wording->out, found);
    if (found->kind != MEMORY_SHARED_FILES && found->kind != MEMORY_STRANGERS)
        put_culprit(wording->out, wording->verdict);
    if (!found->was_refused)
        tell_kill(wording, found);
    if (found->kind != MEMORY_ABSURD)
        tell_holders(wording, found);
    advise(wording, found);
}
