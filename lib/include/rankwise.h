/* rankwise.h: time named parts of a C or C++ program. Build with
 * `pkg-config --cflags --libs rankwise`; -DRANKWISE_DISABLE compiles all of it away. */
#ifndef RANKWISE_H
#define RANKWISE_H

#include "rankwise_debug.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One zone's figures in this process so far, summed over its threads. */
struct rankwise_zone_totals {
    const char *name; /* valid for the life of the process */
    uint64_t calls;
    double inclusive_s, exclusive_s;
};

typedef void rankwise_zone_visitor(const struct rankwise_zone_totals *zone, void *context);

#ifdef RANKWISE_DISABLE

#define RANKWISE_ZONE(name) ((void)0)
#define rankwise_zone_begin(name) ((void)sizeof(name))
#define rankwise_zone_end() ((void)0)
#define rankwise_zones_visit(visit, context) ((void)sizeof(&*(visit)), (void)sizeof(context))

#else

/* Time from here to the end of the enclosing scope. NAME is read once, the first time this line
 * runs. Zones nest, may recurse, and may be used on any thread. Equal names are one zone. */
#define RANKWISE_ZONE(name) RANKWISE_ZONE_NUMBERED_(name, __COUNTER__)

/* For a name made at run time, or a zone that is not a scope. Pair them on one thread. */
void rankwise_zone_begin(const char *name);
void rankwise_zone_end(void);

/* Call VISIT once for each zone. Zones that are open count up to now. */
void rankwise_zones_visit(rankwise_zone_visitor *visit, void *context);

/* The rest serves RANKWISE_ZONE. */
struct rankwise_scope {
    void *zone, *outer;
};

#if defined(__has_attribute)
#if __has_attribute(noplt)
#define RANKWISE_DIRECT_ __attribute__((noplt))
#endif
#endif
#ifndef RANKWISE_DIRECT_
#define RANKWISE_DIRECT_
#endif

RANKWISE_DIRECT_ struct rankwise_scope rankwise_scope_enter(uint32_t *id, const char *name);
RANKWISE_DIRECT_ void rankwise_scope_leave(const struct rankwise_scope *scope);

#define RANKWISE_ZONE_NUMBERED_(name, n) RANKWISE_ZONE_DECLARE_(name, n)
#define RANKWISE_ZONE_DECLARE_(name, n)                                                            \
    static uint32_t rankwise_id_##n;                                                               \
    __attribute__((cleanup(rankwise_scope_leave), unused))                                         \
    const struct rankwise_scope rankwise_scope_##n = rankwise_scope_enter(&rankwise_id_##n, name)

#endif

#ifdef __cplusplus
}
#endif

#endif
