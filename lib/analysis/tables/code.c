/* From one rank's code addresses to functions and lines that all ranks share. Debug information is
 * asked once for each address in the whole run. */
#include "analysis/tables/merger.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* Ranks number their modules as they meet them. */
void merge_code_begin_rank(struct merger *merger)
{
    const struct view *view = merger->view;
    struct code_table *table = &merger->code;
    free(table->module_builds);
    table->module_builds = xcalloc((size_t)VIEW_COUNT(view, module) + 1, sizeof(uint32_t));
    VIEW_EACH (view, module, module) {
        uint64_t id;
        memcpy(&id, module->build_id, sizeof id);
        const char *path = view_text(view, module->path);
        /* A build is one build wherever a node keeps its copy. */
        uint32_t name =
            module->build_id_size ? 0 : 1 + name_index_add(&merger->profile->texts, path);
        table->module_builds[VIEW_ID(view, module, module)] =
            1 + pair_index_add(&table->builds, id, name);
    }
}

/* Without a name, a function is known by where it starts, or only by its module if that is
 * not the user's, who could do nothing with the address. */
static const char *name_of(struct profile *profile, const struct frame *frame)
{
    if (frame->function)
        return frame->function + text_starts_with(frame->function, "PMPI_");
    if (!frame->module)
        return "(unknown)";
    struct frame start = *frame;
    start.address = frame->entry;
    char *name = frame->entry && frame->own ? frame_name(&start)
                                            : xasprintf("(code in %s)", basename(frame->module));
    const char *kept = name_index_keep(&profile->texts, name);
    free(name);
    return kept;
}

static uint32_t text_id(struct merger *merger, const char *text)
{
    return text ? 1 + name_index_add(&merger->profile->texts, text) : 0;
}

static uint32_t function_of(struct merger *merger, const struct frame *frame)
{
    struct code_table *table = &merger->code;
    struct samples *samples = &merger->profile->samples;
    const char *name = name_of(merger->profile, frame);
    const char *key = frame->signature ? frame->signature : name;
    uint32_t id = pair_index_add(&table->functions, (uintptr_t)key, text_id(merger, frame->module));
    if (id == samples->function_count)
        *APPEND(samples->functions, samples->function_count) = (struct function_row){
            .name = name, .place = *frame, .is_mpi = !frame->own && text_starts_with(name, "MPI_")};
    return id;
}

static uint32_t spot_of(struct merger *merger, const struct frame *frame)
{
    struct code_table *table = &merger->code;
    uint32_t function = function_of(merger, frame);
    uint64_t line = (uint64_t)text_id(merger, frame->file) << 32 | (uint32_t)frame->line;
    uint32_t id = pair_index_add(&table->lines, line, function);
    if (id == table->spot_count)
        *APPEND(table->spots, table->spot_count) = (struct spot){frame, function, 0};
    return id;
}

/* PLACES come innermost first. */
static struct code code_of_places(struct merger *merger, const struct place *const *places,
                                  size_t count)
{
    struct code_table *table = &merger->code;
    struct code code = {.first = (uint32_t)table->code_spot_count, .line = INDEX_ABSENT};
    bool has_own = false;
    while (count--) {
        code.place = places[count];
        for (size_t i = code.place->count; i-- > 0; code.count++) {
            const struct frame *frame = &code.place->frames[i];
            uint32_t spot = spot_of(merger, frame);
            *APPEND(table->code_spots, table->code_spot_count) = spot;
            if (frame->own || !has_own)
                code.site = spot;
            if (frame->own && frame->file && frame->line > 0)
                code.line = spot;
            has_own |= frame->own;
        }
    }
    return code;
}

struct code merge_code_find(struct merger *merger, uint64_t address)
{
    struct code_table *table = &merger->code;
    uint32_t build = merge_code_build(merger, address);
    /* Addresses outside any module differ from rank to rank, and none of them has a name. */
    if (!build)
        address = 0;
    uint32_t id = pair_index_add(&table->addresses, code_offset(address), build);
    if (id == table->code_count) {
        const struct place *place = symbols_in_view(table->symbols, merger->view, address);
        *APPEND(table->codes, table->code_count) = code_of_places(merger, &place, 1);
    }
    return table->codes[id];
}

struct code merge_code_between(struct merger *merger, const struct code *caller, uint32_t callee)
{
    struct code_table *table = &merger->code;
    if (!caller->count || caller->line == INDEX_ABSENT) /* it takes debug information */
        return (struct code){.line = INDEX_ABSENT};
    uint32_t id = pair_index_add(&table->gaps, caller->first, table->spots[callee].function);
    if (id == table->gap_count) {
        const struct place *places[MOST_TAIL_CALLS];
        size_t count =
            symbols_tail_calls(table->symbols, caller->place, table->spots[callee].frame, places);
        *APPEND(table->gap_codes, table->gap_count) = code_of_places(merger, places, count);
    }
    return table->gap_codes[id];
}

static uint32_t stand_in_for(struct merger *merger, struct stand_in *stand_in, const char *name)
{
    if (!stand_in->frame.function) {
        /* Looking for tail calls takes a signature that the symbols hold. */
        const char *signature = symbols_frame(merger->code.symbols, name, NULL, 0, NULL).signature;
        stand_in->frame = (struct frame){.function = name, .signature = signature};
        stand_in->spot = spot_of(merger, &stand_in->frame);
    }
    return stand_in->spot;
}

uint32_t merge_code_of_call(struct merger *merger, uint16_t call)
{
    call = call < CALL_COUNT ? call : CALL_NONE;
    return stand_in_for(merger, &merger->code.calls[call], mpi_call_info(call)->name);
}

uint32_t merge_code_of_lost_callers(struct merger *merger)
{
    return stand_in_for(merger, &merger->code.lost_callers, "(callers unknown)");
}

void merge_code_clear(struct code_table *table)
{
    pair_index_clear(&table->builds);
    pair_index_clear(&table->addresses);
    pair_index_clear(&table->functions);
    pair_index_clear(&table->lines);
    pair_index_clear(&table->gaps);
    free(table->codes);
    free(table->gap_codes);
    free(table->spots);
    free(table->code_spots);
    free(table->module_builds);
}
