#include "runtime/mpi/plan.h"

#include "runtime/mpi/agreement.h"
#include "runtime/mpi/misuse.h"

#include <string.h>

/* Plans are handed out in order, so that the hot ones share a few pages. The first is never used.
 */
static struct plan *plan_for_site(struct mpi_thread *c)
{
    struct site *site = c->site;
    struct plan *plan = &c->plans[site->plan_id];
    if (plan->site != site || plan->operation.site != site->code || plan->entry != site->entry) {
        site->plan_id = 1 + c->plans_made++ % (PLANS - 1);
        plan = &c->plans[site->plan_id];
        *plan = (struct plan){.site = site, .entry = site->entry};
    }
    return plan;
}

void plan_make(struct mpi_thread *c, const void *address, mpi_handle comm, mpi_handle type,
               mpi_handle op)
{
    const struct activity_record *activity = c->in.activity;
    const struct operation *current = &activity->current;
    /* Read first, so that whatever is freed from here on puts the plan out of date. */
    union setting setting = {__atomic_load_n(&mpi_state.setting.both, __ATOMIC_ACQUIRE)};
    const struct known_type *known = type ? types_find(c, type) : NULL;
    /* Under Python, and behind a Fortran binding or another tool, the site is not the address. */
    if (c->site->address != address || checks.strict || mpi_state.paused || c->thread->timeline ||
        setting.region != activity->region || c->thread->zone->id != activity->zone ||
        (type && !known) || (comm && (c->comm->handle != abi_handle(comm) || c->comm->inter)))
        return;
    struct plan *plan = plan_for_site(c);
    if (plan->zone != c->thread->zone || plan->setting.region != setting.region)
        memset(plan->records, 0, sizeof plan->records);
    plan->address = address;
    plan->next = c->site->next;
    plan->setting = setting;
    plan->zone = c->thread->zone;
    plan->zone_id = activity->zone;
    plan->region = setting.region;
    plan->operation =
        (struct operation){.site = current->site, .call = current->call, .comm = current->comm};
    plan->comm_handle = comm;
    plan->comm = c->comm;
    plan->peers = c->comm->peers;
    plan->type = known ? *known : (struct known_type){0};
    plan->op_handle = op;
    if (op)
        plan->op = agreement_operator(op);
    else if (comm)
        plan->origin = misuse_origin(c, HANDLE_REQUEST);
    *plan_id_for(c, address) = c->site->plan_id;
}

struct mpi_record *plan_find_record(struct mpi_thread *c, struct plan *plan, unsigned size_class)
{
    uint64_t key = totals_key(plan->operation.call, size_class, plan->zone_id, plan->region);
    return plan->records[size_class] = totals_find(c, plan->operation.site, key);
}
