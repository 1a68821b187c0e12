#include "analysis/symbols/dwarf_unit.h"

#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

struct dwarf_index {
    struct unit *units;
    size_t unit_count;
    struct spans spans;
    bool lacks_split_file;
};

static void spans_add(struct spans *spans, Dwarf_Die *die, size_t item)
{
    Dwarf_Addr base, low, high;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        if (low > 1 && low < high) /* the linker moves what it discards to 0 or 1 */
            *APPEND(spans->items, spans->count) = (struct span){low, high, item};
}

/* Of equal spans the first comes last, where the search ends: it is the copy that was linked. */
static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    return LARGER_FIRST(a->item, b->item);
}

static void spans_sort(struct spans *spans)
{
    SORT(spans->items, spans->count, compare_spans);
}

static const struct span *spans_find(const struct spans *spans, uint64_t address)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].low <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < spans->items[low - 1].high ? &spans->items[low - 1] : NULL;
}

/* From each unit's own ranges, because clang writes no .debug_aranges. */
struct dwarf_index *dwarf_index_create(Dwarf *dwarf)
{
    struct dwarf_index *index = xcalloc(1, sizeof *index);
    Dwarf_Die head;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &head, NULL) == 0;) {
        spans_add(&index->spans, &head, index->unit_count);
        APPEND(index->units, index->unit_count)->head = head;
    }
    spans_sort(&index->spans);
    return index;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < index->unit_count; i++) {
        free(index->units[i].scopes);
        free(index->units[i].functions.items);
    }
    free(index->units);
    free(index->spans.items);
    free(index);
}

bool dwarf_index_lacks_split_file(const struct dwarf_index *index)
{
    return index->lacks_split_file;
}

static bool is_named_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void read_scopes(struct unit *unit, Dwarf_Die *outer, size_t parent, int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST_NESTING || dwarf_child(outer, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_lexical_block)
            read_scopes(unit, &die, parent, depth + 1);
        if (!is_named_scope(tag))
            continue;
        *APPEND(unit->scopes, unit->scope_count) = (struct scope){die, parent};
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        if (tag == DW_TAG_subprogram)
            spans_add(&unit->functions, &die, unit->scope_count - 1);
        read_scopes(unit, &die, unit->scope_count, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void read_unit(struct unit *unit)
{
    if (unit->is_read)
        return;
    uint8_t type = 0;
    unit->is_read = true;
    dwarf_cu_info(unit->head.cu, NULL, &type, NULL, &unit->body, NULL, NULL, NULL);
    if (type != DW_UT_skeleton)
        unit->body = unit->head;
    unit->lacks_body = !unit->body.addr;
    if (!unit->lacks_body)
        read_scopes(unit, &unit->body, 0, 0);
    spans_sort(&unit->functions);
}

static int compare_scope(const void *die, const void *scope)
{
    const char *a = ((const Dwarf_Die *)die)->addr, *b = ((const struct scope *)scope)->die.addr;
    return SMALLER_FIRST(a, b);
}

Dwarf_Die dwarf_declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;
    for (int hops = 0; hops < 8; hops++)
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
             !dwarf_attr(&die, DW_AT_specification, &link)) ||
            !dwarf_formref_die(&link, &die))
            break;
    return die;
}

/* NAME behind the scopes around it, for C++ functions that have no mangled name to say so. */
static char *qualified_name(struct unit *unit, Dwarf_Die die, const char *name, int depth)
{
    die = dwarf_declaration_of(die);
    const struct scope *scope =
        bsearch(&die, unit->scopes, unit->scope_count, sizeof *scope, compare_scope);
    if (!scope || !scope->parent || depth > 16)
        return xstrdup(name);
    Dwarf_Die *outer = &unit->scopes[scope->parent - 1].die;
    const char *outer_name = dwarf_diename(outer);
    if (!outer_name && dwarf_tag(outer) == DW_TAG_namespace)
        return qualified_name(unit, *outer, name, depth + 1);
    char *longer = xasprintf("%s::%s", outer_name ? outer_name : "{lambda}", name);
    char *whole = qualified_name(unit, *outer, longer, depth + 1);
    free(longer);
    return whole;
}

bool dwarf_is_fortran(struct unit *unit)
{
    int language = dwarf_srclang(&unit->body);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

const char *dwarf_linkage_name(Dwarf_Die *die)
{
    Dwarf_Attribute found;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &found));
    return name ? name
                : dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &found));
}

static char *function_name(struct unit *unit, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die), *symbol = dwarf_linkage_name(die);
    if (symbol && (!name || strncmp(symbol, "_Z", 2) == 0 || strstr(symbol, "_MOD_")))
        return xstrdup(symbol);
    if (!name)
        return NULL;
    return dwarf_is_fortran(unit) || strchr(name, '.') ? xstrdup(name)
                                                       : qualified_name(unit, *die, name, 0);
}

char *dwarf_whole_path(struct unit *unit, const char *file)
{
    Dwarf_Attribute found;
    const char *folder = dwarf_formstring(dwarf_attr(&unit->head, DW_AT_comp_dir, &found));
    if (!file || *file == '/' || !folder || *folder != '/')
        return file ? xstrdup(file) : NULL;
    return xasprintf("%s/%s", folder, strncmp(file, "./", 2) ? file : file + 2);
}

static void set_call_site(struct source_frame *frame, struct unit *unit, Dwarf_Die *call)
{
    Dwarf_Attribute found;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &found), &file) == 0 &&
        dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &found), &line) == 0 &&
        dwarf_getsrcfiles(&unit->head, &files, NULL) == 0) {
        frame->file = dwarf_whole_path(unit, dwarf_filesrc(files, file, NULL, NULL));
        frame->line = frame->file ? (int)line : 0;
    }
}

static void set_line(struct source_frame *frame, struct unit *unit, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->head, address);
    if (row && dwarf_lineno(row, &frame->line) == 0)
        frame->file = dwarf_whole_path(unit, dwarf_linesrc(row, NULL, NULL));
}

/* The call inlined directly into OUTER that covers ADDRESS. */
static bool find_inlined(Dwarf_Die *outer, uint64_t address, Dwarf_Die *call, int depth)
{
    Dwarf_Die die;
    if (depth > DEEPEST_NESTING || dwarf_child(outer, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
            *call = die;
            return true;
        }
        /* A block's own ranges may be missing, or leave out parts of the calls in it. */
        if (tag == DW_TAG_lexical_block && find_inlined(&die, address, call, depth + 1))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

Dwarf_Die *dwarf_index_function(struct dwarf_index *index, uint64_t address, struct unit **unit)
{
    const struct span *span = spans_find(&index->spans, address);
    *unit = span ? &index->units[span->item] : NULL;
    if (!*unit)
        return NULL;
    read_unit(*unit);
    index->lacks_split_file |= (*unit)->lacks_body;
    span = spans_find(&(*unit)->functions, address);
    return span ? &(*unit)->scopes[span->item].die : NULL;
}

/* A vector intrinsic is one instruction of its caller's line. */
static bool is_intrinsic(const struct source_frame *frame)
{
    const char *file = frame->file ? frame->file : "";
    return text_ends_with(file, "intrin.h") || text_ends_with(file, "/arm_neon.h");
}

size_t dwarf_index_find(struct dwarf_index *index, uint64_t address, struct source_frame *frames,
                        size_t most)
{
    struct unit *unit;
    Dwarf_Die *function = dwarf_index_function(index, address, &unit);
    if (!unit || unit->lacks_body)
        return 0;
    Dwarf_Die chain[DEEPEST_NESTING]; /* outermost first */
    size_t count = 0;
    if (function)
        chain[count++] = *function;
    while (count && count < most && count < DEEPEST_NESTING &&
           find_inlined(&chain[count - 1], address, &chain[count], 0))
        count++;

    frames[0] = (struct source_frame){0};
    set_line(&frames[0], unit, address);
    for (size_t i = 0; i < count; i++) {
        if (i > 0) {
            frames[i] = (struct source_frame){0};
            set_call_site(&frames[i], unit, &chain[count - i]);
        }
        frames[i].name = function_name(unit, &chain[count - 1 - i]);
    }
    while (count > 1 && is_intrinsic(&frames[0])) {
        free(frames[0].name);
        free(frames[0].file);
        memmove(frames, frames + 1, --count * sizeof *frames);
    }
    return count ? count : 1;
}
