#include "output/verdict/wording.h"

#include "analysis/verdict/rule_heap_damage.h"
#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void put_line(FILE *out, const char *verb, const struct frame *where)
{
    if (!where || !where->own)
        return;
    char *name = frame_name(where);
    if (where->line)
        fprintf(out, "%s at %s:%d", verb, basename(where->file), where->line);
    else
        fprintf(out, "%s in %s", verb, name);
    free(name);
}

static void put_offset(FILE *out, const struct heap_damage_record *record)
{
    int64_t past = record->offset - (int64_t)record->block_bytes;
    if (record->offset < 0)
        fprintf(out, "%" PRId64 " bytes before the start of", -record->offset);
    else if (past > 0)
        fprintf(out, "%" PRId64 " bytes past the end of", past);
    else if (past == 0)
        fputs("just past the end of", out);
    else
        fprintf(out, "at byte %" PRId64 " of", record->offset);
}

static char *describe(const struct heap_damage *damage, const char *access)
{
    const struct heap_damage_record *record = &damage->record;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (record->kind == HEAP_MPI_OVERRUN) {
        fprintf(out, "%s wrote %" PRIu64 " bytes ",
                mpi_call_info(record->call < CALL_COUNT ? record->call : CALL_NONE)->name,
                record->bytes);
        if (record->offset)
            put_offset(out, record);
        else
            fputs("into", out);
    } else if (record->kind == HEAP_FREED_TWICE) {
        fputs("double free of", out);
    } else {
        fprintf(out, "%s: %s ",
                record->kind == HEAP_USE_AFTER_FREE ? "use after free" : "heap overrun",
                record->kind == HEAP_MARGIN_WRITTEN ? "an earlier write" : access);
        put_offset(out, record);
    }
    fprintf(out, " a block of %" PRIu64 " bytes", record->block_bytes);
    put_line(out, ", allocated", damage->allocated);
    put_line(out, ", freed", damage->freed);
    fclose(out);
    return text;
}

static void tell_cause(const struct wording *wording, const struct damage_ruling *found)
{
    const struct heap_damage *damage = found->damage;
    const struct ending *first = endings_find(&wording->evidence->endings, damage->rank);
    const char *signal = first->backtrace->cause ? first->backtrace->cause : "";
    char *text = describe(damage, strstr(signal, "writing")   ? "a write"
                                  : strstr(signal, "reading") ? "a read"
                                                              : "an access");
    wording_cause(wording, "%s", text);
    free(text);
    if (damage->record.kind == HEAP_MARGIN_WRITTEN)
        wording_detail(wording, "the write was too close to the block to be stopped as it "
                                "happened, so it was found only when this line freed the block");
    if (damage->site && found->crashed_at && found->crashed_at->line != damage->site->line) {
        char *place = frame_phrase(found->crashed_at);
        wording_detail(wording, "the crash came later, in %s", place);
        free(place);
    }
}

void word_heap_damage(const struct wording *wording)
{
    const struct damage_ruling *found = wording->ruling->detail;
    if (found->is_cause) {
        tell_cause(wording, found);
    } else if (found->damage) {
        char *text = describe(found->damage, NULL);
        struct finding *finding =
            wording_find(wording, "heap_overrun", "on rank %d, %s", found->damage->rank, text);
        rankset_clear(&finding->ranks);
        rankset_add(&finding->ranks, found->damage->rank);
        finding->where = found->damage->allocated;
        free(text);
    } else {
        wording_note(wording,
                     "--guard-heap saw no bad access; it guarded %" PRIu64 " of %" PRIu64 " blocks",
                     found->guard.guarded, found->guard.guarded + found->guard.unguarded);
    }
}
