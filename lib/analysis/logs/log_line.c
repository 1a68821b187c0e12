#include "analysis/logs/log_line.h"

#include "analysis/logs/trace.h"
#include "common/text.h"

#include <string.h>

#define DIGITS "0123456789"

int32_t log_take_label(char **line)
{
    char *rank = *line + strspn(*line, " "), *end = rank + strspn(rank, DIGITS), *rest = NULL;
    if (end > rank && end[0] == ':' && (end[1] == ' ' || !end[1])) {
        rest = end + 1;
    } else if (**line == '[' && (end = strchr(*line, ']'))) {
        for (rank = end; strchr(DIGITS, rank[-1]);)
            rank--;
        if (rank[-1] == ',' && text_starts_with(end, "]<std") && strchr(end, ':'))
            rest = strchr(end, ':') + 1;
        else if (rank == *line + 1 && rank < end && end[1] == ' ')
            rest = end + 1;
    }
    if (!rest)
        return -1;
    *line = rest + (*rest == ' ');
    return trace_rank(rank);
}

void log_drop_colours(char *text)
{
    char *out = strchr(text, '\033');
    if (!out)
        return;
    for (const char *in = out; *in;) {
        const char *end =
            text_starts_with(in, "\033[") ? in + 2 + strspn(in + 2, DIGITS ";") : NULL;
        if (end && (*end == 'm' || *end == 'K'))
            in = end + 1;
        else
            *out++ = *in++;
    }
    *out = '\0';
}

void log_plain_spaces(char *text)
{
    static const char no_break[] = "\xc2\xa0";
    char *out = strstr(text, no_break);
    if (!out)
        return;
    for (const char *in = out; *in; in++) {
        bool is_space = text_starts_with(in, no_break);
        *out++ = is_space ? ' ' : *in;
        in += is_space;
    }
    *out = '\0';
}
