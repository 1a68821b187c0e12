#include "analysis/verdict/reporter.h"

#include "common/memory.h"

#include <fnmatch.h>
#include <string.h>

enum { MOST_REPORTERS = 3, TELLING_LENGTH = 6 };

static bool is_named_as_reporter(const struct frame *frame, bool has_message)
{
    static const char *const names[] = {
        "die",       "die_*",      "*_die",        "fatal*",        "*_fatal", "*fatal_err*",
        "panic",     "bail*",      "quit",         "fail",          "error",   "errore",
        "err*_exit", "exit_*err*", "*handle_err*", "*err*_handler", "endrun",  "check",
        "*_check",   "check_err*", "check_status", "checkerr*",     "stop_*",  "abort_*",
        "my*abort",  "*_error_msg"};
    const char *name = frame->function;
    if (name && strrchr(name, ':'))
        name = strrchr(name, ':') + 1;
    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (fnmatch(names[i], name, FNM_CASEFOLD) == 0)
            return true;
    return name && has_message && fnmatch("*abort", name, FNM_CASEFOLD) == 0;
}

/* How many bytes of MESSAGE are spelt out in LINE's quoted strings. */
static size_t count_quoted(const char *line, const char *message)
{
    size_t count = 0;
    for (const char *open; (open = strpbrk(line, "\"'"));) {
        const char *close = strchr(open + 1, *open), *end = close ? close : strchr(open, '\0');
        for (const char *piece = open + 1; piece < end;) {
            size_t length = strcspn(piece, "%\\");
            length = length < (size_t)(end - piece) ? length : (size_t)(end - piece);
            if (length >= 3 && memmem(message, strlen(message), piece, length))
                count += length;
            piece += length + 2;
        }
        line = close ? close + 1 : end;
    }
    return count;
}

/* A message is printed a little before the exit, and a call's arguments may run on after it. */
static size_t count_quoted_near(struct symbols *symbols, const struct frame *frame,
                                const char *message, int from, int to)
{
    size_t count = 0;
    for (int offset = from; message && offset <= to; offset++) {
        const char *line = symbols_source(symbols, frame, offset);
        count += line ? count_quoted(line, message) : 0;
    }
    return count;
}

static const struct frame *caller_of(const struct stack *stack, const struct frame *frame)
{
    size_t next = (size_t)((const struct stack_frame *)frame - stack->frames) + 1;
    const struct frame *caller =
        stack_where(&(struct stack){stack->frames + next, stack->count - next, false});
    return caller && (caller->line || (!frame->line && caller->function)) ? caller : NULL;
}

/* The line that spells out most of the message is the one that knew what was wrong. */
const struct frame *reporter_find_caller(struct symbols *symbols, const struct stack *stack,
                                         const char *message)
{
    const struct frame *best = stack_where(stack), *frame = best;
    if (!best)
        return NULL;
    size_t most = count_quoted_near(symbols, best, message, -SOURCE_CONTEXT, 0);
    size_t length = message ? strlen(message) : 0;
    for (int i = 0; i < MOST_REPORTERS && (!most || 4 * most < 3 * length); i++) {
        const struct frame *caller = caller_of(stack, frame);
        if (!caller)
            break;
        size_t quoted = count_quoted_near(symbols, caller, message, 0, 0);
        if ((quoted >= TELLING_LENGTH && quoted > most) ||
            (frame == best && is_named_as_reporter(frame, message))) {
            best = caller;
            most = quoted;
        }
        frame = caller;
    }
    return best;
}
