#include "runtime/mpi/sites.h"

#include "runtime/core/next.h"
#include "runtime/python/site.h"
#include "runtime/unwind/modules.h"

#include <errno.h>
#include <string.h>

enum { PROBES = 16 };

void *entry_resolve(struct entry *entry)
{
    return entry->next = host_function(entry->name);
}

static struct site *find(struct mpi_thread *c, struct entry *entry, const void *address,
                         uintptr_t call)
{
    uint32_t slot = site_slot(address);
    for (int probe = 1;; probe++, slot = (slot + 1) % SITES) {
        if (c->sites[slot].address == address && c->sites[slot].entry == entry)
            return &c->sites[slot];
        if (!c->sites[slot].address || probe == PROBES)
            break;
    }
    int saved = errno;
    struct module *module = modules_find(call, SEARCH_FULLY);
    c->sites[slot] = (struct site){.address = address,
                                   .entry = entry,
                                   .next = entry_next(entry),
                                   .code = module_code(module, call)};
    if (!module || !module->permanent)
        __atomic_fetch_or(&c->unloadable_sites[slot / 64], 1ULL << slot % 64, __ATOMIC_RELEASE);
    errno = saved;
    return &c->sites[slot];
}

/* Under Python, one address stands for many lines. It is cached less 1, where call_begin does not
 * find it, so that other programs have nothing to test. */
struct site *sites_find(struct mpi_thread *c, struct entry *entry, const void *address)
{
    static RECORDER_TLS struct site with_line;
    const char *call = (const char *)address - 1;
    if (!python_is_present())
        return find(c, entry, address, (uintptr_t)call);
    with_line = *find(c, entry, call, (uintptr_t)call);
    with_line.code = python_site(with_line.code);
    return &with_line;
}

/* The thread may be in a call, so only the key of each site is cleared. */
static void forget_unloadable_sites(struct mpi_thread *c)
{
    for (int word = 0; word < SITES / 64; word++) {
        uint64_t bits = __atomic_exchange_n(&c->unloadable_sites[word], 0, __ATOMIC_ACQUIRE);
        if (bits)
            memset(c->plan_ids, 0, sizeof c->plan_ids);
        for (; bits; bits &= bits - 1)
            __atomic_store_n(&c->sites[word * 64 + __builtin_ctzll(bits)].address, NULL,
                             __ATOMIC_RELAXED);
    }
}

/* The next library to be loaded often gets the same addresses. */
WRAP(int, dlclose, void *library)
{
    int result = python_close_library(WRAPPED(dlclose), library);
    for (struct recorder_thread *thread = __atomic_load_n(&recorder_threads, __ATOMIC_ACQUIRE);
         thread; thread = thread->next) {
        struct mpi_thread *c = __atomic_load_n(&thread->mpi, __ATOMIC_ACQUIRE);
        if (c)
            forget_unloadable_sites(c);
    }
    return result;
}
