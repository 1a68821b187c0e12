#include "runtime/mpi/buffers.h"

#include "common/sigsafe/hash.h"
#include "runtime/heap/heap.h"
#include "runtime/mpi/pending.h"
#include "runtime/unwind/unwind.h"

#include <dlfcn.h>
#include <errno.h>

/* A site's buffers are looked for on the stack this often, and then whenever one is larger. */
enum { FIRST_LOOKS = 16, SEEN = 4096, FRAME_WORDS = 128, MOST_FRAMES = 32 };

bool buffers_check_pages(struct mpi_thread *c, uintptr_t start, size_t size)
{
    int saved = errno;
    for (uintptr_t page = start >> PAGE_BITS; page <= (start + size - 1) >> PAGE_BITS; page++) {
        uintptr_t *known = &c->readable_pages[page % READABLE_PAGES];
        if (*known != ~page && !(page && memory_is_readable(page << PAGE_BITS, sizeof(int)))) {
            errno = saved;
            return false;
        }
        *known = ~page;
    }
    errno = saved;
    return true;
}

void buffers_check_write(struct mpi_thread *c, const void *buffer, const struct known_type *type,
                         int64_t count)
{
    const struct operation *current = &c->in.activity->current;
    struct span span = types_span(type, count);
    if (span.length && !span.has_gaps && !range_has(c->thread->stack, (uintptr_t)buffer))
        heap_check_write(current->call, current->site, (const char *)buffer + span.offset,
                         span.length);
}

/* The frame of the program's that holds an address. */
struct frame_search {
    uintptr_t address;
    struct frame holder;
    int frames;
};

static bool visit(const struct frame *frame, void *context)
{
    struct frame_search *search = context;
    if (range_has(frame->stack, search->address))
        search->holder = *frame;
    return !search->holder.module && ++search->frames < MOST_FRAMES;
}

static void find_frame(struct frame_search *search)
{
    unwind(&(struct walk){.stack = recorder_self->stack, .visit = visit, .context = search});
}

static void add_record(const struct buffer_record *record)
{
    static struct record_index index = {TABLE_buffer, NULL};
    misuse_record_for(&index, record, sizeof *record);
}

static void add_in_frame(struct buffer_record record, const struct frame_search *search,
                         uintptr_t address)
{
    record.code = module_code(search->holder.module, search->holder.address);
    record.address = (int64_t)(address - search->holder.stack.high);
    record.from_sp = (int64_t)(address - search->holder.stack.low);
    add_record(&record);
}

/* Say where BUFFER lies in terms that debug information has. */
__attribute__((no_sanitize_address)) static void locate(struct mpi_thread *c, const void *buffer,
                                                        struct buffer_record record)
{
    uintptr_t address = (uintptr_t)buffer, sp = (uintptr_t)c->in.frame;
    bool is_on_stack = range_has(c->thread->stack, address) && address >= sp;
    Dl_info theirs, callers;
    if (!is_on_stack && dladdr(buffer, &theirs) && dladdr(c->in.caller, &callers) &&
        theirs.dli_fbase == callers.dli_fbase) {
        record.place = BUFFER_STATIC;
        record.code = modules_code((uintptr_t)c->in.caller - 1);
        record.address =
            (int64_t)(address - ((uintptr_t)c->in.caller - 1 - code_offset(record.code)));
        return add_record(&record);
    }
    struct frame_search search = {.address = is_on_stack ? address : sp};
    if (range_has(c->thread->stack, sp))
        find_frame(&search);
    if (!search.holder.module)
        return;
    record.place = is_on_stack ? BUFFER_ON_STACK : BUFFER_POINTED_TO;
    if (is_on_stack)
        return add_in_frame(record, &search, address);
    const uintptr_t *word = (const uintptr_t *)search.holder.stack.high - 1;
    for (int i = 0; i < FRAME_WORDS && (uintptr_t)word >= sp; i++, word--)
        if (*word == address)
            add_in_frame(record, &search, (uintptr_t)word);
}

static bool is_worth_locating(struct mpi_thread *c, const void *buffer, struct span span)
{
    static struct {
        uint64_t key, largest, last;
        uint32_t looks;
    } seen[SEEN];
    uint64_t key = hash_number(hash_number(c->site->code, c->strict.use_count), span.datatype);
    uint64_t use = hash_number((uintptr_t)buffer, span.length);
    __typeof__(&*seen) slot = &seen[key % SEEN];
    if (slot->key != key && slot->key && slot->looks++ % 256)
        return false;
    if (slot->key != key)
        *slot = (__typeof__(*seen)){.key = key};
    if (slot->last == use || (slot->looks >= FIRST_LOOKS && span.length <= slot->largest))
        return false;
    slot->looks++;
    slot->last = use;
    slot->largest = span.length > slot->largest ? span.length : slot->largest;
    return true;
}

/* Only for a type whose first elements are known. */
static bool overlaps_itself(const struct datatype_record *type)
{
    for (int i = 0; type && i < type->block_count; i++)
        for (int j = 0; j < i; j++) {
            const struct type_block *a = &type->blocks[i], *b = &type->blocks[j];
            if (a->offset < b->offset + (int64_t)b->run.count * b->run.size &&
                b->offset < a->offset + (int64_t)a->run.count * a->run.size)
                return true;
        }
    return false;
}

void buffers_use(struct mpi_thread *c, const void *buffer, struct span span, bool writes)
{
    if (!span.length || (intptr_t)buffer == abi.in_place)
        return;
    int saved = errno;
    const struct operation *current = &c->in.activity->current;
    uintptr_t low = (uintptr_t)buffer + span.offset;
    struct heap_block block;
    if (low < 1 << PAGE_BITS)
        misuse_note_sizes(MISUSE_NO_MEMORY, current, span.bytes, 0);
    /* A type with gaps may lead from one block or variable to another. */
    bool is_one_piece =
        !span.has_gaps || (buffer && span.length < 4 * span.bytes && span.length < 256);
    if (c->strict.is_thorough && !span.has_gaps && heap_find_block((const void *)low, &block) &&
        span.length > block.start + block.size - low)
        misuse_note_sizes(MISUSE_PAST_BLOCK, current, span.length, block.start + block.size - low);
    if (writes && overlaps_itself(types_record(span.datatype)))
        misuse_note_sizes(MISUSE_SELF_OVERLAP, current, span.bytes, 0);
    if (buffer && is_one_piece && span.offset >= 0 && span.offset < 256 &&
        is_worth_locating(c, buffer, span))
        locate(c, buffer,
               (struct buffer_record){.site = current->site,
                                      .call = current->call,
                                      .bytes = span.has_gaps ? 0 : span.offset + span.length,
                                      .datatype = span.datatype,
                                      .type_site = span.type_site});
    pending_use(c, (struct buffer_use){low, low + span.length, writes, span.has_gaps});
    errno = saved;
}
