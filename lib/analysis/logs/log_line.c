#include "analysis/logs/log_line.h"

#include "common/sigsafe/rank_list.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

int32_t log_rank(const char *text)
{
    unsigned long rank = isdigit((unsigned char)*text) ? strtoul(text, NULL, 10) : RANK_LIMIT;
    return rank < RANK_LIMIT ? (int32_t)rank : -1;
}

int log_split_location(char *text)
{
    char *note = strstr(text, " (discriminator");
    if (note)
        *note = '\0';
    int line = 0;
    for (int fields = 0; fields < 2; fields++) {
        char *colon = strrchr(text, ':');
        int64_t number;
        if (!colon || !text_to_integer(colon + 1, &number) || number < 0 || number > INT32_MAX)
            break;
        line = (int)number;
        *colon = '\0';
    }
    return line;
}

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
    return log_rank(rank);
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
