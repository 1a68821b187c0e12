#include "analysis/symbols/variables.h"

#include "analysis/symbols/cache.h"
#include "analysis/symbols/dwarf_unit.h"

#include <dwarf.h>

struct search {
    bool is_static;
    uint64_t pc;
    int64_t address; /* a static one; or else from the frame's base */
    struct variable_at found;
    int count, count_in_scope;
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute link;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &link), type) &&
           dwarf_peel_type(type, type) == 0;
}

/* The one operation that DIE's attribute NAME consists of, or NULL. */
static const Dwarf_Op *only_operation(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(die, name, &attribute) || dwarf_whatform(&attribute) != DW_FORM_exprloc ||
        dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1)
        return NULL;
    return operations;
}

static void consider(struct search *search, Dwarf_Die *die, bool is_in_scope)
{
    const Dwarf_Op *location = only_operation(die, DW_AT_location);
    Dwarf_Die type;
    Dwarf_Word size;
    if (!location || location->atom != (search->is_static ? DW_OP_addr : DW_OP_fbreg) ||
        !type_of(die, &type) || dwarf_aggregate_size(&type, &size) != 0)
        return;
    uint64_t offset = (uint64_t)search->address - location->number;
    if (offset >= size)
        return;
    search->count++;
    if (is_in_scope && dwarf_diename(die) && !search->count_in_scope++)
        search->found = (struct variable_at){dwarf_diename(die), offset, size - offset, type};
}

/* A common block is left out, since its variables may be used as one. */
static void walk(struct search *search, Dwarf_Die *outer, bool is_in_scope, int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST_NESTING || dwarf_child(outer, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        bool is_block = tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            consider(search, &die, is_in_scope);
        else if (search->is_static && (is_block || tag == DW_TAG_subprogram ||
                                       tag == DW_TAG_namespace || tag == DW_TAG_module))
            walk(search, &die, true, depth + 1);
        else if (is_block)
            walk(search, &die, is_in_scope && dwarf_haspc(&die, search->pc) > 0, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static Dwarf_Die *function_at(struct search *search, struct symbols *symbols,
                              const struct place *place, struct unit **unit)
{
    struct binary *binary = ((const struct known_place *)place)->binary;
    if (!binary || binary->is_system || !place->frames[0].file || !binary_open(symbols, binary) ||
        !binary_has_lines(binary))
        return NULL;
    search->pc = place->frames[0].address - binary->dwarf_bias;
    search->address -= search->is_static ? (int64_t)binary->dwarf_bias : 0;
    return dwarf_index_function(binary->index, search->pc, unit);
}

bool variable_find_static(struct variable_at *found, struct symbols *symbols,
                          const struct place *place, uint64_t address)
{
    struct search search = {.is_static = true, .address = (int64_t)address};
    struct unit *unit;
    if (function_at(&search, symbols, place, &unit))
        walk(&search, &unit->body, true, 0);
    *found = search.found;
    return search.count == 1 && search.count_in_scope == 1;
}

bool variable_find_in_frame(struct variable_at *found, struct symbols *symbols,
                            const struct place *place, int64_t from_cfa, int64_t from_sp)
{
    /* Clang's frame bases. On x86-64, the return address and the old rbp lie above rbp. */
    enum { X86_RBP = DW_OP_reg6, X86_RSP = DW_OP_reg7, ARM_SP = DW_OP_reg31, ABOVE_RBP = 16 };
    struct search search = {0};
    struct unit *unit;
    Dwarf_Die *function = function_at(&search, symbols, place, &unit);
    const Dwarf_Op *base = function ? only_operation(function, DW_AT_frame_base) : NULL;
    if (!base)
        return false;
    if (base->atom == DW_OP_call_frame_cfa)
        search.address = from_cfa;
    else if (base->atom == X86_RBP)
        search.address = from_cfa + ABOVE_RBP;
    else if (base->atom == X86_RSP || base->atom == ARM_SP)
        search.address = from_sp;
    else
        return false;
    walk(&search, function, true, 0);
    *found = search.found;
    return search.count_in_scope == 1;
}

bool variable_follow(struct variable_at *variable)
{
    Dwarf_Die target;
    if (variable->offset || dwarf_tag(&variable->type) != DW_TAG_pointer_type ||
        !type_of(&variable->type, &target))
        return false;
    variable->type = target;
    variable->room = 0;
    return true;
}

static struct scalar base_scalar(Dwarf_Die *type, uint64_t size, uint64_t offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;
    dwarf_formudata(dwarf_attr(type, DW_AT_encoding, &attribute), &encoding);
    struct scalar scalar = {SCALAR_ANY, dwarf_diename(type), size, 0};
    if (encoding == DW_ATE_complex_float)
        scalar.size /= 2;
    if (scalar.size < 2 || !scalar.name)
        return scalar;
    scalar.offset = offset % scalar.size;
    if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float)
        scalar.kind = SCALAR_REAL;
    else if (encoding == DW_ATE_signed)
        scalar.kind = SCALAR_SIGNED;
    else if (encoding == DW_ATE_unsigned)
        scalar.kind = SCALAR_UNSIGNED;
    else if (encoding == DW_ATE_boolean)
        scalar.kind = SCALAR_INTEGER;
    return scalar;
}

/* Go into the member of *TYPE that has *OFFSET. */
static bool enter_member(Dwarf_Die *type, uint64_t *offset)
{
    Dwarf_Die member, inner;
    if (dwarf_child(type, &member) != 0)
        return false;
    do {
        Dwarf_Attribute attribute;
        Dwarf_Word start, size;
        if (dwarf_tag(&member) == DW_TAG_member && !dwarf_hasattr(&member, DW_AT_bit_size) &&
            dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &start) ==
                0 &&
            type_of(&member, &inner) && dwarf_aggregate_size(&inner, &size) == 0 &&
            *offset - start < size) {
            *type = inner;
            *offset -= start;
            return true;
        }
    } while (dwarf_siblingof(&member, &member) == 0);
    return false;
}

/* All of STRUCTURE that is in no member is padding. */
static bool is_plain(Dwarf_Die *structure)
{
    Dwarf_Die member, type;
    Dwarf_Word size;
    if (dwarf_child(structure, &member) != 0)
        return false;
    do {
        if (dwarf_tag(&member) != DW_TAG_member ||
            !dwarf_hasattr(&member, DW_AT_data_member_location) ||
            dwarf_hasattr(&member, DW_AT_bit_size) || !type_of(&member, &type) ||
            dwarf_aggregate_size(&type, &size) != 0 || !size)
            return false;
    } while (dwarf_siblingof(&member, &member) == 0);
    return true;
}

struct scalar variable_scalar_at(const struct variable_at *variable, uint64_t offset)
{
    Dwarf_Die type = variable->type;
    Dwarf_Word size;
    if (variable->room && offset >= variable->room)
        return (struct scalar){.kind = SCALAR_ANY};
    offset += variable->offset;
    bool is_member = false;
    for (int depth = 0; depth < DEEPEST_NESTING && dwarf_aggregate_size(&type, &size) == 0 && size;
         depth++) {
        int tag = dwarf_tag(&type);
        if (tag == DW_TAG_base_type && size == 1 && is_member && dwarf_diename(&type))
            return (struct scalar){SCALAR_FILLER, dwarf_diename(&type), 1, 0};
        if (tag == DW_TAG_base_type)
            return base_scalar(&type, size, offset);
        bool is_record = tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        if (tag == DW_TAG_array_type && type_of(&type, &type) &&
            dwarf_aggregate_size(&type, &size) == 0 && size)
            offset %= size;
        else if (!is_record || offset >= size)
            break;
        else if (!enter_member(&type, &offset))
            return (struct scalar){is_plain(&type) ? SCALAR_FILLER : SCALAR_ANY, "padding", 1, 0};
        is_member = is_record;
    }
    return (struct scalar){.kind = SCALAR_ANY};
}
