/* A function that ends by calling another jumps to it, and leaves no frame. If the call that a
 * frame made was not to the function above it on the stack, and debug information shows just one
 * way from the one to the other, then that way was taken. */
#include "analysis/symbols/cache.h"

#include "analysis/symbols/dwarf_index.h"
#include "analysis/symbols/elf_file.h"
#include "common/memory.h"

enum { MOST_FUNCTIONS_VISITED = 64 };

struct search {
    struct symbols *symbols;
    struct binary *binary;
    const struct tail_key *key;
    struct tail_path path; /* outermost first, while it is followed */
    struct tail_path named, foreign;
    unsigned named_count, foreign_count, visited;
    bool is_partial; /* there may be ways that were not seen */
};

static uint64_t target_of(const struct search *search, const struct dwarf_call *call)
{
    if (call->target)
        return call->target + search->binary->dwarf_bias;
    return call->name && call->is_global ? elf_file_address_of(search->binary->file, call->name)
                                         : 0;
}

static bool is_callee(const struct search *search, uint64_t target)
{
    if (!search->key->is_local)
        return false;
    const struct place *place = symbols_at(search->symbols, search->binary, target);
    return place->frames[place->count - 1].signature == search->key->callee;
}

/* A library's function goes by several names: memset is __memset_avx2, mpi_send_ is MPI_SEND. */
static bool names_callee(const struct search *search, const char *symbol)
{
    if (!symbol || !search->key->callee)
        return false;
    const char *name = symbols_frame(search->symbols, symbol, NULL, 0, NULL).function;
    const char *callee = search->key->callee + strspn(search->key->callee, "_");
    name += strspn(name, "_");
    size_t length = strlen(name);
    length -= length && name[length - 1] == '_';
    return length && strncasecmp(name, callee, length) == 0 &&
           (!callee[length] || callee[length] == '(' ||
            (callee[length] == '_' && callee != search->key->callee));
}

static void follow(struct search *search, uint64_t function)
{
    if (search->path.count == MOST_TAIL_CALLS || search->visited++ == MOST_FUNCTIONS_VISITED) {
        search->is_partial = true;
        search->visited -= search->visited > MOST_FUNCTIONS_VISITED;
        return;
    }
    struct binary *binary = search->binary;
    struct dwarf_calls calls = dwarf_index_tail_calls(binary->index, function - binary->dwarf_bias);
    search->is_partial |= !calls.are_all;
    search->path.count++;
    for (const struct dwarf_call *call = calls.items; call && call < calls.items + calls.count;
         call++) {
        uint64_t target = target_of(search, call);
        search->path.addresses[search->path.count - 1] = call->address + binary->dwarf_bias;
        if (target ? is_callee(search, target)
                   : !search->key->is_local && names_callee(search, call->name)) {
            search->named = search->path;
            search->named_count++;
        } else if (target) {
            follow(search, target);
        } else {
            search->foreign = search->path;
            search->foreign_count++;
        }
    }
    search->path.count--;
    free(calls.items);
}

static struct tail_path find_path(struct symbols *symbols, struct binary *binary,
                                  const struct tail_key *key)
{
    struct search search = {.symbols = symbols, .binary = binary, .key = key};
    if (!binary_open(symbols, binary) || !binary_has_lines(binary))
        return search.path;
    struct dwarf_calls calls =
        dwarf_index_call_at(binary->index, key->address - binary->dwarf_bias);
    uint64_t target = calls.count == 1 ? target_of(&search, calls.items) : 0;
    free(calls.items);
    if (target && !is_callee(&search, target))
        follow(&search, target);
    if (search.named_count == 1)
        return search.named;
    bool is_only_way = !search.named_count && search.foreign_count == 1 && !search.is_partial;
    /* Whatever it promises, clang does not describe its calls of memcpy and memset. */
    is_only_way &= !key->callee || !strstr(key->callee, "mem");
    return is_only_way && !key->is_local ? search.foreign : search.path;
}

struct known_tail *tail_find(struct binary *binary, uint64_t address, const char *cached_callee,
                             bool is_local)
{
    uint32_t callee = cached_callee ? cache_string_entry(cached_callee)->id : 0;
    void **slot = map_slot(&binary->tails, address, 2 * callee + is_local);
    struct known_tail *known = *slot;
    if (!known) {
        *slot = known = xcalloc(1, sizeof *known);
        known->key = (struct tail_key){address, cached_callee, is_local};
    }
    return known;
}

size_t symbols_tail_calls(struct symbols *symbols, const struct place *caller,
                          const struct frame *callee, const struct place **places)
{
    struct binary *binary = ((const struct known_place *)caller)->binary;
    if (binary->is_system || !caller->frames[0].file)
        return 0;
    struct known_tail *known = tail_find(binary, caller->frames[0].address, callee->signature,
                                         callee->module == binary->path);
    if (!known->is_settled)
        known->path = find_path(symbols, binary, &known->key);
    known->is_settled = true;
    for (size_t i = 0; i < known->path.count; i++)
        places[i] = symbols_at(symbols, binary, known->path.addresses[known->path.count - 1 - i]);
    return known->path.count;
}

const struct place *symbols_call_site(struct symbols *symbols, const struct view *view,
                                      uint64_t code, const char *function)
{
    const struct place *places[MOST_TAIL_CALLS] = {0},
                       *caller = symbols_in_view(symbols, view, code);
    const struct frame callee = {.signature = symbols_string(symbols, function)};
    size_t count = symbols_tail_calls(symbols, caller, &callee, places);
    for (size_t i = 0; i < count; i++)
        if (place_own_frame(places[i]))
            return places[i];
    return caller;
}
