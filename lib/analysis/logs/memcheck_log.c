#include "analysis/logs/memcheck_log.h"

#include "analysis/logs/trace.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_error(const char *heading)
{
    static const char *const starts[] = {
        "Invalid ",           "Conditional jump",  "Use of uninitialised",   "Syscall param",
        "Mismatched",         "Argument ",         "Source and destination", "Jump to the invalid",
        "Uninitialised byte", "Unaddressable byte"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(heading, starts[i]))
            return true;
    return false;
}

/* "0x1091B4: FUNCTION (FILE:LINE)" or "0x1091B4: FUNCTION (in MODULE)" */
static void parse_frame(struct stack *stack, struct symbols *symbols, char *text)
{
    uint64_t address = strtoull(text, &text, 16);
    char *function = text + strspn(text, ": "), *module = NULL, *file = NULL;
    if (text_ends_with(function, ")")) {
        if ((module = strstr(function, " (in /")) || (file = strstr(function, " (/")) ||
            (file = strstr(function, " (.")) || (file = strrchr(function, ' '))) {
            function[strlen(function) - 1] = '\0';
            *(module ? module : file) = '\0';
        }
    }
    file = file && file[1] == '(' ? file + strlen(" (") : NULL;
    int line = file ? log_split_location(file) : 0;
    bool is_named = *function != '?' && !text_starts_with(function, "(below");
    struct frame frame = symbols_frame(symbols, is_named ? function : NULL, line ? file : NULL,
                                       line, module ? module + strlen(" (in ") : NULL);
    frame.address = is_named ? 0 : address;
    stack_add_frame(stack, &frame);
}

static bool is_real(const struct memcheck_error *error)
{
    for (size_t i = 0; i < error->stack.count; i++) {
        const struct frame *frame = &error->stack.frames[i].frame;
        const char *name = frame->function ? frame->function + (*frame->function == 'P') : "";
        if (frame->own)
            return true;
        if (strncasecmp(name, "MPI_Init", 8) == 0 || strncasecmp(name, "MPI_Finalize", 12) == 0)
            break;
    }
    return false;
}

/* Past "==PID== ", or NULL. */
static char *message_of(char *line)
{
    char *end = text_starts_with(line, "==") ? strstr(line + 2, "==") : NULL;
    return end ? end + 2 + (end[2] == ' ') : NULL;
}

bool memcheck_error_parse(struct memcheck_error *error, struct symbols *symbols, char *text)
{
    *error = (struct memcheck_error){0};
    struct stack *stack = NULL;
    for (char *line; (line = text_next_line(&text));) {
        char *message = message_of(line);
        if (!message)
            continue;
        if (text_starts_with(message, "   at 0x") || text_starts_with(message, "   by 0x")) {
            if (stack && stack->count < MOST_TRACE_FRAMES)
                parse_frame(stack, symbols, message + strlen("   at "));
        } else if (*message == ' ') {
            stack = error->what && !error->detail ? &error->origin : NULL;
            if (stack)
                error->detail = xstrdup(text_trim(message));
        } else if (is_real(error)) {
            return true;
        } else {
            memcheck_error_clear(error);
            error->what = is_error(message) ? xstrdup(message) : NULL;
            stack = error->what ? &error->stack : NULL;
        }
    }
    if (is_real(error))
        return true;
    memcheck_error_clear(error);
    return false;
}

void memcheck_error_clear(struct memcheck_error *error)
{
    free(error->what);
    free(error->detail);
    stack_clear(&error->stack);
    stack_clear(&error->origin);
    *error = (struct memcheck_error){0};
}
