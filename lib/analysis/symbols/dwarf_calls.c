/* The calls that an optimising compiler describes, in DWARF 5's form or GNU's earlier one. */
#include "analysis/symbols/dwarf_unit.h"

#include "common/memory.h"

#include <dwarf.h>

struct search {
    struct unit *unit;
    uint64_t return_address; /* of the one call wanted; 0 for all tail calls */
    struct dwarf_calls *calls;
};

static bool read_address(Dwarf_Die *die, unsigned name, Dwarf_Addr *address)
{
    Dwarf_Attribute found;
    return dwarf_formaddr(dwarf_attr(die, name, &found), address) == 0;
}

static uint64_t start_of(Dwarf_Die *function)
{
    Dwarf_Addr base, low, high;
    return dwarf_ranges(function, 0, &base, &low, &high) > 0 && low > 1 ? low : 0;
}

/* Where UNIT has the code of FUNCTION. 0 if it has none, or several copies. */
static uint64_t find_code(const struct unit *unit, Dwarf_Die *function)
{
    uint64_t start = start_of(function);
    if (start || dwarf_hasattr_integrate(function, DW_AT_external))
        return start;
    const void *wanted = dwarf_declaration_of(*function).addr, *found = NULL;
    for (size_t i = 0; i < unit->functions.count; i++) {
        Dwarf_Die *die = &unit->scopes[unit->functions.items[i].item].die;
        if (dwarf_declaration_of(*die).addr != wanted)
            continue;
        if (found && found != die)
            return 0;
        found = die;
        start = start_of(die);
    }
    return start;
}

static void consider(const struct search *search, Dwarf_Die *site)
{
    Dwarf_Addr after = 0, at = 0;
    if (read_address(site, DW_AT_call_return_pc, &after) ||
        read_address(site, DW_AT_low_pc, &after))
        at = after - 1;
    else
        read_address(site, DW_AT_call_pc, &at);
    bool is_tail =
        dwarf_hasattr(site, DW_AT_call_tail_call) || dwarf_hasattr(site, DW_AT_GNU_tail_call);
    if (search->return_address ? is_tail || after != search->return_address : !is_tail)
        return;
    struct dwarf_call *call = APPEND(search->calls->items, search->calls->count);
    Dwarf_Attribute link;
    Dwarf_Die callee;
    call->address = at;
    if ((dwarf_attr(site, DW_AT_call_origin, &link) ||
         dwarf_attr(site, DW_AT_abstract_origin, &link)) &&
        dwarf_formref_die(&link, &callee)) {
        call->name =
            dwarf_linkage_name(&callee) ? dwarf_linkage_name(&callee) : dwarf_diename(&callee);
        call->target = find_code(search->unit, &callee);
        call->is_global = dwarf_hasattr_integrate(&callee, DW_AT_external);
    }
}

static void walk(const struct search *search, Dwarf_Die *outer, int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST_NESTING || dwarf_child(outer, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            consider(search, &die);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine)
            walk(search, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

struct dwarf_calls dwarf_index_call_at(struct dwarf_index *index, uint64_t address)
{
    struct dwarf_calls calls = {0};
    struct search search = {.return_address = address + 1, .calls = &calls};
    Dwarf_Die *function = dwarf_index_function(index, address, &search.unit);
    if (function)
        walk(&search, function, 0);
    return calls;
}

struct dwarf_calls dwarf_index_tail_calls(struct dwarf_index *index, uint64_t address)
{
    static const unsigned promises[] = {DW_AT_call_all_calls, DW_AT_call_all_tail_calls,
                                        DW_AT_GNU_all_call_sites, DW_AT_GNU_all_tail_call_sites};
    struct dwarf_calls calls = {0};
    struct search search = {.calls = &calls};
    Dwarf_Die *function = dwarf_index_function(index, address, &search.unit);
    for (size_t i = 0; function && i < COUNT_OF(promises); i++)
        calls.are_all |= dwarf_hasattr(function, promises[i]);
    if (function)
        walk(&search, function, 0);
    return calls;
}
