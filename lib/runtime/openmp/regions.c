#include "runtime/openmp/regions.h"

#include "common/sigsafe/hash.h"
#include "runtime/core/in_call.h"
#include "runtime/unwind/modules.h"

#include <errno.h>

RECORDER_TLS struct team_member openmp_member;

enum { SLOTS = 2 * OPENMP_MOST_REGIONS };

/* The leading thread's alone. */
static struct {
    struct slot {
        uintptr_t address;
        uint32_t region;
    } slots[SLOTS];
    uint32_t used;
    uint64_t began, mpi_ticks;
} leader __attribute__((aligned(64)));

static uint32_t has_leader;
static RECORDER_TLS enum { NOT_LEADING, LEADING, IN_REGION } role;

static uint64_t ticks_in_mpi(void)
{
    const struct mpi_in_call *mpi =
        recorder_self ? (const struct mpi_in_call *)recorder_self->mpi : NULL;
    return mpi ? mpi->activity->ticks : 0;
}

static void add_region(void *argument)
{
    struct slot *slot = argument;
    int saved = errno;
    struct openmp_region_record *record = SEGMENT_ADD(recorder_segment, openmp_region);
    if (record) {
        record->code = modules_code(slot->address);
        slot->region = SEGMENT_ID(recorder_segment, openmp_region, record);
    }
    errno = saved;
}

static uint32_t find_region(uintptr_t address)
{
    for (uint64_t at = hash_number(0, address);; at++) {
        struct slot *slot = &leader.slots[at % SLOTS];
        if (LIKELY(slot->address == address))
            return slot->region;
        if (slot->address)
            continue;
        if (leader.used > OPENMP_MOST_REGIONS) /* The one past the end was counted as dropped. */
            return 0;
        leader.used++;
        slot->address = address;
        recorder_on_own_stack(add_region, slot);
        return slot->region;
    }
}

uint32_t region_begin(uintptr_t address)
{
    if (UNLIKELY(role != LEADING)) {
        if (role == IN_REGION || __atomic_load_n(&has_leader, __ATOMIC_RELAXED) ||
            __atomic_exchange_n(&has_leader, 1, __ATOMIC_RELAXED))
            return 0;
        role = LEADING;
    }
    uint32_t region = recorder_segment && address ? find_region(address) : 0;
    if (region) {
        role = IN_REGION;
        leader.mpi_ticks = ticks_in_mpi();
        leader.began = clock_ticks();
    }
    return region;
}

void region_end(uint32_t region)
{
    role = LEADING;
    if (!recorder_segment)
        return;
    struct openmp_region_record *record =
        &SEGMENT_RECORDS(recorder_segment, openmp_region)[region - 1];
    record->ticks += clock_ticks() - leader.began;
    record->mpi_ticks += ticks_in_mpi() - leader.mpi_ticks;
    record->calls++;
}

/* A library may end its threads and start others whenever the team's size changes. */
static struct openmp_share_record *find_share(uint32_t region, uint32_t number)
{
    uint32_t count = segment_count(recorder_segment, TABLE_openmp_share);
    struct openmp_share_record *share =
        count ? SEGMENT_RECORDS(recorder_segment, openmp_share) : NULL;
    for (uint32_t i = 0; i < count; i++)
        if (__atomic_load_n(&share[i].region, __ATOMIC_ACQUIRE) == region &&
            share[i].number == number)
            return &share[i];
    if ((share = SEGMENT_ADD(recorder_segment, openmp_share))) {
        share->number = number;
        __atomic_store_n(&share->region, region, __ATOMIC_RELEASE);
    }
    return share;
}

RECORDER_PART(openmp_members) = {.name = "openmp",
                                 .state_size = (OPENMP_MOST_REGIONS + 1) * sizeof(void *)};

void member_begin(uint32_t region, int (*number)(void))
{
    struct team_member *member = &openmp_member;
    if (UNLIKELY(!member->shares)) {
        if (!recorder_segment ||
            !(member->shares = recorder_state(recorder_thread(), &openmp_members_part)))
            return;
        /* The state may be an earlier thread's, which had another number. */
        for (uint32_t i = 0; i <= OPENMP_MOST_REGIONS; i++)
            if (member->shares[i])
                member->shares[i] = NULL;
    }
    if (UNLIKELY(!member->shares[region]) && recorder_segment)
        member->shares[region] = find_share(region, (uint32_t)number());
    member->share = member->shares[region];
    member->busy_since = role == IN_REGION ? leader.began : clock_ticks();
}

void member_note_task(void)
{
    if (!openmp_member.share || !recorder_segment)
        return;
    struct openmp_region_record *record =
        &SEGMENT_RECORDS(recorder_segment, openmp_region)[openmp_member.share->region - 1];
    if (!record->has_tasks)
        record->has_tasks = true;
}
