#include "analysis/misuse/local.h"

#include "analysis/symbols/variables.h"
#include "common/memory.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_ELEMENTS = 16 }; /* of a block */

struct answer {
    enum { NOT_KNOWN, FITS, TOO_SMALL, OTHER_TYPE } fit;
    char text[400];
};

static bool element_fits(struct scalar scalar, struct type_run run)
{
    enum type_class class = basic_type(run.basic)->class;
    if (scalar.kind == SCALAR_ANY || class == CLASS_ANY || class == CLASS_CHAR)
        return true;
    if (scalar.kind == SCALAR_FILLER || scalar.offset || scalar.size != run.size)
        return false;
    if (scalar.kind == SCALAR_REAL || class == CLASS_REAL)
        return scalar.kind == SCALAR_REAL && class == CLASS_REAL;
    return scalar.kind == SCALAR_INTEGER || class == CLASS_LOGICAL ||
           (scalar.kind == SCALAR_SIGNED) == (class == CLASS_SIGNED);
}

static void compare_types(struct answer *answer, const struct variable_at *variable,
                          const struct datatype_record *type)
{
    for (int i = 0; type && i < type->block_count && i < TYPE_BLOCKS; i++) {
        const struct type_block *block = &type->blocks[i];
        for (uint32_t n = 0; block->offset >= 0 && n < block->run.count && n < MOST_ELEMENTS; n++) {
            uint64_t offset = (uint64_t)block->offset + (uint64_t)n * block->run.size;
            struct scalar scalar = variable_scalar_at(variable, offset);
            if (element_fits(scalar, block->run))
                continue;
            answer->fit = OTHER_TYPE;
            snprintf(answer->text, sizeof answer->text,
                     "passes %s at byte %" PRIu64
                     " of its buffer, but the variable `%.100s` has %s%.100s there",
                     basic_type(block->run.basic)->name, offset, variable->name,
                     scalar.offset ? "the middle of a value of type " : "", scalar.name);
            return;
        }
    }
}

static void examine(struct answer *answer, struct symbols *symbols, const struct place *place,
                    const struct buffer_record *buffer, const struct datatype_record *type)
{
    struct variable_at variable;
    bool is_found =
        buffer->place == BUFFER_STATIC
            ? variable_find_static(&variable, symbols, place, (uint64_t)buffer->address)
            : variable_find_in_frame(&variable, symbols, place, buffer->address, buffer->from_sp);
    if (!is_found || (buffer->place == BUFFER_POINTED_TO && !variable_follow(&variable)))
        return;
    answer->fit = FITS;
    if (variable.room && buffer->bytes > variable.room) {
        answer->fit = TOO_SMALL;
        snprintf(answer->text, sizeof answer->text,
                 "needs a buffer of %" PRIu64
                 " bytes, but the variable `%.100s` has room for only %" PRIu64,
                 buffer->bytes, variable.name, variable.room);
    } else {
        compare_types(answer, &variable, type);
    }
}

static const struct answer *answer_for(struct symbols *symbols, struct map *checked,
                                       const struct view *view, const struct buffer_record *buffer)
{
    const struct datatype_record *type = VIEW_GET(view, datatype, buffer->datatype);
    const struct place *place = symbols_in_view(symbols, view, buffer->code);
    uint64_t key =
        hash_number(hash_number((uintptr_t)place, (uint64_t)buffer->address), buffer->bytes);
    for (int i = 0; type && i < type->block_count && i < TYPE_BLOCKS; i++)
        key = hash_number(hash_number(key, (uint64_t)type->blocks[i].offset),
                          (uint64_t)type->blocks[i].run.count << 8 | type->blocks[i].run.basic);
    void **slot = map_slot(checked, key, buffer->place);
    if (!*slot)
        examine(*slot = xcalloc(1, sizeof(struct answer)), symbols, place, buffer, type);
    return *slot;
}

/* Several pointers may lead to one buffer, and one of the right type is enough. */
static bool has_fitting_twin(struct symbols *symbols, struct map *checked, const struct view *view,
                             const struct buffer_record *buffer)
{
    VIEW_EACH (view, buffer, twin)
        if (twin->site == buffer->site && twin->place == BUFFER_POINTED_TO &&
            twin->datatype == buffer->datatype &&
            answer_for(symbols, checked, view, twin)->fit == FITS)
            return true;
    return false;
}

void variables_add_rank(struct reports *reports, struct map *checked, const struct view *view)
{
    VIEW_EACH (view, buffer, buffer) {
        const struct answer *answer = answer_for(reports->symbols, checked, view, buffer);
        if (answer->fit <= FITS || (buffer->place == BUFFER_POINTED_TO &&
                                    has_fitting_twin(reports->symbols, checked, view, buffer)))
            continue;
        struct call_site site = call_site_of(reports->symbols, view, buffer->site, buffer->call);
        const struct frame *made =
            call_site_of(reports->symbols, view, buffer->type_site, CALL_NONE).frame;
        reports_add(reports, answer->fit == TOO_SMALL ? "mpi_buffer_too_small" : "mpi_buffer_type",
                    view->rank.rank, site, NO_SITE, "On " RANKS ", the %s %s.%s%s%s", CALL_AT(site),
                    answer->text, made ? " Its datatype was made at " : "",
                    made ? frame_line(made).text : "", made ? "." : "");
    }
}
