#include "analysis/symbols/cache.h"

#include "analysis/symbols/elf_file.h"
#include "common/memory.h"

#include <jansson.h>

struct symbols *symbols_open(const char *run_folder)
{
    struct symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->nowhere = symbols_binary(symbols, NULL, NULL, 0);
    symbols->nowhere->is_opened = true;
    symbols->run_folder = run_folder ? xstrdup(run_folder) : NULL;
    if (run_folder)
        store_load(symbols, run_folder);
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    for (uint32_t id = 0; id < symbols->binaries.count; id++) {
        struct binary *binary = symbols->binaries.items[id];
        map_clear(&binary->places);
        map_clear(&binary->tails);
        binary_close(binary);
    }
    map_clear(&symbols->binaries);
    for (size_t i = 0; i < symbols->offered_count; i++)
        elf_file_close(symbols->offered[i]);
    free(symbols->offered);
    map_clear(&symbols->python_sites);
    sources_clear(symbols);
    map_clear(&symbols->strings);
    json_decref(symbols->scripts);
    free(symbols->run_folder);
    free(symbols);
}
