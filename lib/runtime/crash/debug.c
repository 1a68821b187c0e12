/* Assertions, aborts and print-debugging. */
#include "runtime/crash/public.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/rank_list.h"
#include "launch/placement/placement.h"
#include "runtime/crash/cause.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int32_t own_rank(void)
{
    return recorder_segment ? recorder_segment->rank.rank : launcher_placement().rank;
}

static int64_t loaded_ns;

__attribute__((constructor)) static void note_loading(void)
{
    loaded_ns = clock_ns(CLOCK_MONOTONIC);
}

/* One write, so that lines from different ranks do not mix. */
static void write_stamped(const char *text)
{
    long long us = loaded_ns ? (clock_ns(CLOCK_MONOTONIC) - loaded_ns) / 1000 : 0;
    int length = (int)strlen(text);
    char *line;
    length = asprintf(&line, "[rank %d +%lld.%06llds] %.*s\n", own_rank(), us / 1000000,
                      us % 1000000, length - (length && text[length - 1] == '\n'), text);
    if (length < 0)
        return;
    recorder_write_stderr(line, length);
    free(line);
}

static bool is_chosen(const char *ranks)
{
    static bool warned;
    if (!ranks || !*ranks)
        return true;
    struct rank_range range;
    int found;
    for (const char *cursor = ranks; (found = rank_list_next(&cursor, &range)) > 0;)
        continue;
    if (found < 0 && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        recorder_warn("printing on every rank, because this is not a set of ranks like 0,4-7",
                      ranks);
    return found < 0 || rank_list_has(ranks, own_rank());
}

static void print(const char *ranks, const char *format, va_list args)
{
    int saved = errno;
    char *text;
    if (vasprintf(&text, format, args) >= 0) {
        __typeof__(rankwise_print_on) *next = PASS_ON(rankwise_print_on);
        if (next)
            next(ranks, "%s", text);
        else if (is_chosen(ranks) && is_chosen(getenv("RANKWISE_PRINT_RANKS")))
            write_stamped(text);
        free(text);
    }
    errno = saved;
}

RECORDER_EXPORT void rankwise_print(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print(NULL, format, args);
    va_end(args);
}

RECORDER_EXPORT void rankwise_print_on(const char *ranks, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print(ranks, format, args);
    va_end(args);
}

/* The heap may be what is wrong, so nothing here allocates. */
static _Noreturn void abort_with(enum cause_kind kind, const char *message)
{
    recorder_start(START_FOR_API);
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
        funlockfile(stdout);
    }
    recorder_warn(message, NULL);
    cause_explain_abort(kind, message);
    abort();
}

enum { MESSAGE_SIZE = 2048 };

RECORDER_EXPORT void rankwise_abort(const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    int length = vsnprintf(message, sizeof message, format, args);
    va_end(args);
    if (length > 0 && length < MESSAGE_SIZE && message[length - 1] == '\n')
        message[length - 1] = '\0';
    __typeof__(rankwise_abort) *next = PASS_ON(rankwise_abort);
    if (next)
        next("%s", message);
    abort_with(CAUSE_ABORT, message);
}

RECORDER_EXPORT void rankwise_assert_failed(const char *condition, const char *file, int line)
{
    __typeof__(rankwise_assert_failed) *next = PASS_ON(rankwise_assert_failed);
    if (next)
        next(condition, file, line);
    char message[MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s:%d: Assertion `%s' failed.", file, line, condition);
    abort_with(CAUSE_ASSERTION, message);
}
