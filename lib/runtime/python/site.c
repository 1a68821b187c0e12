#include "runtime/python/site.h"

#include "runtime/core/recorder.h"
#include "runtime/python/lines.h"

#include <errno.h>

enum { RECENT_SITES = 1024 };

/* As in lines.c, a torn entry fits nothing. */
static struct recent_site {
    uint64_t check, site;
} recent_sites[RECENT_SITES];

/* The innermost line of the user's, or else of the package that called all the others. */
static uint64_t choose_line(void)
{
    enum { DEEPEST = 256 };
    const struct cpython_reader reader = {.python = &interpreter.python};
    struct cpython_cursor cursor = cpython_begin(&reader, interpreter.own_thread());
    struct python_line best = {0};
    struct cpython_frame frame;
    while (best.origin != CPYTHON_USER && cursor.steps < DEEPEST &&
           cpython_next(&reader, &cursor, &frame)) {
        struct python_line line = python_line_of(&reader, &frame);
        if (!best.key || line.origin > best.origin ||
            (line.origin == CPYTHON_PACKAGE && line.package != best.package))
            best = line;
    }
    return best.key;
}

uint64_t python_site(uint64_t native)
{
    uint64_t key = choose_line(), hash = hash_number(key, native);
    if (!key)
        return native;
    struct recent_site *recent = &recent_sites[hash % RECENT_SITES];
    uint64_t site = __atomic_load_n(&recent->site, __ATOMIC_RELAXED);
    if (LIKELY((__atomic_load_n(&recent->check, __ATOMIC_RELAXED) ^ site) == hash))
        return site;
    int saved = errno;
    site = python_line_add_site(key, native);
    site = site ? code_make(python_module.id, site) : native;
    __atomic_store_n(&recent->site, site, __ATOMIC_RELAXED);
    __atomic_store_n(&recent->check, hash ^ site, __ATOMIC_RELAXED);
    errno = saved;
    return site;
}

uint64_t python_native_site(uint64_t site)
{
    const struct python_line_record *line =
        python_is_present() && code_module(site) == python_module.id
            ? python_line_find(code_offset(site))
            : NULL;
    return line ? line->native : site;
}
