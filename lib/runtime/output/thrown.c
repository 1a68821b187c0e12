/* Each thread's latest C++ exception: its text, where it was thrown, and whether it is in flight.
 *
 * Exporting __cxa_throw would break a program that links its C++ library statically, or loads
 * several. So the import tables of a program that starts with one are rewritten instead. */
#include "common/sigsafe/clock.h"
#include "common/sigsafe/safe_text.h"
#include "runtime/core/imports.h"
#include "runtime/output/cxx.h"
#include "runtime/output/site.h"
#include "runtime/unwind/memory.h"

#include <errno.h>
#include <string.h>

typedef void thrower(void *object, const struct type_info *type, void (*destructor)(void *));
thrower cxx_throw CXX("__cxa_throw");
const char *runtime_error_what(const struct exception *) CXX("_ZNKSt13runtime_error4whatEv");
const char *logic_error_what(const struct exception *) CXX("_ZNKSt11logic_error4whatEv");

struct throwing_thread {
    struct thrown_record *record;
    const struct exceptions *exceptions; /* NULL once the thread has ended */
    void *object;
    const struct exception *unread; /* whose what() has yet to be called */
    uint64_t budget;
};

static const struct recorder_part thrown_part;
static thrower *their_throw;

static void put_what(struct thrown_record *record, const char *what)
{
    struct safe_text text = safe_text_on(record->what, sizeof record->what);
    safe_put(&text, what ? what : "");
}

/* The program's own what() may cache its answer or take a lock, so it is left until the end. */
static void describe(struct throwing_thread *state, const struct type_info *type)
{
    struct thrown_record *record = state->record;
    struct safe_text name = safe_text_on(record->type, sizeof record->type);
    safe_put(&name, cxx_type_name(type));
    const struct exception *exception = cxx_as_exception(type, state->object);
    bool is_plain = exception && (exception->methods->what == runtime_error_what ||
                                  exception->methods->what == logic_error_what);
    put_what(record, is_plain ? exception->methods->what(exception) : NULL);
    state->unread = is_plain ? NULL : exception;
    if (strcmp(record->type, "PKc") == 0)
        put_what(record, *(const char **)state->object);
}

__attribute__((noinline)) static void note_throw(void *object, const struct type_info *type)
{
    struct throwing_thread *state = recorder_state(recorder_self, &thrown_part);
    /* One that a destructor throws and catches is not the one that unwinds the stack. */
    if (!state || !recorder_segment || (state->exceptions = cxx_exceptions())->uncaught)
        return;
    int saved = errno;
    struct thrown_record *record = state->record;
    if (!record)
        record = state->record = SEGMENT_ADD(recorder_segment, thrown);
    errno = saved;
    if (!record)
        return;
    uint64_t now = clock_ticks();
    record->thread = recorder_self->id;
    record->state = THROWN_PAST;
    record->ticks = now;
    state->object = object;
    describe(state, type);
    record->count = site_is_due(&state->budget, now) ? site_take(record->frames) : 0;
}

static void our_throw(void *object, const struct type_info *type, void (*destructor)(void *))
{
    note_throw(object, type);
    their_throw(object, type, destructor);
}

static void *choose_ours(const char *name, const ElfW(Sym) * symbol)
{
    (void)symbol;
    return name[0] == '_' && name[1] == '_' && strcmp(name, "__cxa_throw") == 0 ? (void *)our_throw
                                                                                : NULL;
}

static int divert_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (imports_module_defines(module, "__cxa_throw"))
        imports_redirect(module, choose_ours);
    else
        imports_redirect_foreign(module, choose_ours);
    return 0;
}

static void start(void)
{
    their_throw = cxx_throw;
    if (their_throw && cxx_exceptions)
        dl_iterate_phdr(divert_module, NULL);
}

/* It may be another thread's, which goes on meanwhile, so nothing that it points to is read. */
static void look_at(void *argument)
{
    const struct throwing_thread *state = argument;
    const struct exceptions *exceptions = state->exceptions;
    if (!exceptions || !state->record)
        return;
    bool is_caught =
        (uintptr_t)exceptions->caught + sizeof(struct thrown) == (uintptr_t)state->object;
    state->record->state = exceptions->uncaught ? THROWN_UNWINDING
                           : is_caught          ? THROWN_CAUGHT
                                                : THROWN_PAST;
}

static void watch(struct recorder_thread *thread)
{
    struct throwing_thread *state = recorder_state(thread, &thrown_part);
    if (state && state->exceptions)
        memory_guard(look_at, state);
}

static void read_what(void *argument)
{
    struct throwing_thread *state = argument;
    const struct exception *exception = state->unread;
    state->unread = NULL;
    put_what(state->record, exception->methods->what(exception));
}

static void end(enum rank_state rank_state, int status)
{
    (void)rank_state, (void)status;
    for (struct recorder_thread *thread = recorder_threads; thread; thread = thread->next)
        watch(thread);
    struct throwing_thread *state = recorder_state(recorder_self, &thrown_part);
    if (state && state->unread && state->record->state != THROWN_PAST)
        memory_guard(read_what, state);
}

static void end_thread(struct recorder_thread *self)
{
    struct throwing_thread *state = recorder_state(self, &thrown_part);
    state->exceptions = NULL;
    if (state->record)
        state->record->state = THROWN_PAST;
}

RECORDER_PART(thrown) = {.name = "exceptions",
                         .state_size = sizeof(struct throwing_thread),
                         .start = start,
                         .end_thread = end_thread,
                         .watch = watch,
                         .end = end};
