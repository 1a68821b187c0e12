#include "analysis/logs/cuda_log.h"

#include "analysis/logs/log_line.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FRAMES = 64 };

/* What follows START in TEXT, or NULL if it does not begin so. */
static char *after(char *text, const char *start)
{
    return text_starts_with(text, start) ? text + strlen(start) : NULL;
}

/* "scale(float *, int)+0x90 in f.cu:12", with ":0x90" in some releases, and in older ones
 * "0x90 in f.cu:12:scale(float *, int)". Without -lineinfo there is no file. */
static void add_frame(struct stack *stack, struct symbols *symbols, char *text)
{
    char *function = text = text_trim(text), *file = strstr(text, " in "), *end;
    int line = 0;
    if (file) {
        *file = '\0';
        file += strlen(" in ");
    }
    if (file && text_starts_with(text, "0x")) {
        function = file;
        file = NULL;
        char *colon = strchr(function, ':');
        if (colon && (line = (int)strtol(colon + 1, &end, 10)) > 0 && *end == ':') {
            *colon = '\0';
            file = function;
            function = end + 1;
        }
    } else {
        line = file ? log_split_location(file) : 0;
        if ((end = strstr(function, "+0x")) || (end = strstr(function, ":0x")))
            *end = '\0';
    }
    struct frame frame = symbols_frame(symbols, function, file, file ? line : 0, NULL);
    if (frame.function && !text_starts_with(function, "0x") && stack->count < MOST_FRAMES)
        stack_add_frame(stack, &frame);
}

/* A report is a heading with indented lines below it. Those on kernels have a place on the GPU.
 * Others, such as a failed call or a leak, have only the host's frames. */
bool sanitizer_log_parse(struct kernel_error *error, struct symbols *symbols, char *text)
{
    *error = (struct kernel_error){0};
    char *heading = NULL, *rest;
    for (char *line; (line = text_next_line(&text));) {
        if (!(line = after(line, "=========")))
            continue;
        bool is_heading = strspn(line, " ") < 3;
        line = text_trim(line);
        if (is_heading && error->stack.count)
            break;
        if (is_heading) {
            heading = text_starts_with(line, "Leaked") ? NULL : line;
            error->thread = NULL;
        }
        if (is_heading && (rest = after(line, "Error: Race reported between ")) &&
            (rest = strstr(rest, " at "))) {
            add_frame(&error->stack, symbols, rest + strlen(" at "));
            heading = "A race on shared memory";
        } else if (heading &&
                   ((rest = after(line, "at ")) || (rest = after(line, "Device Frame:")))) {
            add_frame(&error->stack, symbols, rest);
        } else if ((rest = after(line, "by "))) {
            error->thread = symbols_string(symbols, rest);
        }
    }
    error->what = symbols_string(symbols, heading);
    error->is_fatal = heading && text_starts_with(heading, "Invalid");
    return error->stack.count > 0;
}

/* "[#0  ][0x7f10 in ]scale<<<(2,1,1),(32,1,1)>>> (n=4)[ at f.cu:12]" */
static struct frame parse_kernel(struct symbols *symbols, char *line)
{
    char *file = NULL, *launch = strstr(line, "<<<"), *in = strstr(line, " in ");
    for (char *at = launch; (at = strstr(at, ") at ")); at++)
        file = at + strlen(") at ");
    *launch = '\0';
    line = in && in < launch ? in + strlen(" in ") : line + strspn(line, "#0123456789 ");
    int number = file ? log_split_location(file) : 0;
    return symbols_frame(symbols, line, file, number, NULL);
}

/* The thread has mostly run on by the time that it stops, so the line of the exception counts. */
bool cuda_gdb_log_parse(struct kernel_error *error, struct symbols *symbols, char *text)
{
    *error = (struct kernel_error){.is_fatal = true};
    char *file = NULL, *rest;
    int number = 0;
    for (char *line; (line = text_next_line(&text));) {
        if (!error->what) {
            rest = after(line, "CUDA Exception: ");
            error->what = rest ? symbols_string(symbols, text_trim(rest)) : NULL;
        } else if (after(line, "The exception was triggered at PC ") &&
                   (file = strrchr(line, '('))) {
            file++;
            file[strcspn(file, ")")] = '\0';
            number = log_split_location(file);
        } else if (strstr(line, "<<<")) {
            struct frame frame = parse_kernel(symbols, line);
            bool same_file = number && frame.file && text_ends_with(frame.file, file);
            if (number)
                frame = symbols_frame(symbols, frame.signature, same_file ? frame.file : file,
                                      number, NULL);
            if (frame.function)
                stack_add_frame(&error->stack, &frame);
            break;
        }
    }
    return error->stack.count > 0;
}
