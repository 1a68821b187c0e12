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

static char *skip_digits(char *text)
{
    while (isdigit((unsigned char)*text))
        text++;
    return text;
}

/* Each of these returns what follows the label, or NULL, and points *RANK at its number. */

/* "  2: ". IBM's launchers leave out the blank. */
static char *after_number(char *line, char **rank)
{
    *rank = line + strspn(line, " ");
    char *end = skip_digits(*rank);
    return end > *rank && *end == ':' &&
                   (end[1] == ' ' || !end[1] || isalpha((unsigned char)end[1]))
               ? end + 1
               : NULL;
}

static char *after_brackets(char *line, char **rank)
{
    if (*line != '[')
        return NULL;
    bool is_named = text_starts_with(line, "[rank");
    *rank = line + (is_named ? strlen("[rank") : 1);
    char *end = skip_digits(*rank);
    if (end == *rank || *end++ != ']')
        return NULL;
    if (is_named)
        return *end == ':' ? end + 1 : NULL;
    return *end == ' ' || !*end ? end : NULL;
}

/* "[JOB,2]<stderr>:", which may have the time before it. */
static char *after_tag(char *line, char **rank)
{
    enum { LONGEST_TAG = 120 };
    bool may_be = *line == '[' || (strnlen(line, 11) == 11 && line[3] == ' ' && line[10] == ' ');
    char *end = may_be ? memmem(line, strnlen(line, LONGEST_TAG), "]<std", 5) : NULL;
    char *colon = end ? strchr(end, ':') : NULL;
    if (!colon || memmem(line, end - line, "] ", 2))
        return NULL;
    for (*rank = end; *rank > line && isdigit((unsigned char)(*rank)[-1]);)
        --*rank;
    return *rank > line && (*rank)[-1] == ',' ? colon + 1 : NULL;
}

/* A node's name has a digit or a dot in it, which tells "n01 2: " from "step 2: ". */
static char *after_host(char *line, char **rank)
{
    char *end = line;
    bool is_host = false;
    for (;
         islower((unsigned char)*end) || isdigit((unsigned char)*end) || *end == '.' || *end == '-';
         end++)
        is_host |= isdigit((unsigned char)*end) || (*end == '.' && end[1] != ' ');
    if (!islower((unsigned char)*line) || !is_host || *end != ' ' || end[1] == ' ')
        return NULL;
    return after_number(end, rank);
}

static char *after_gpaw(char *line, char **rank)
{
    if (!text_starts_with(line, "rank="))
        return NULL;
    char *end = skip_digits(*rank = line + strlen("rank="));
    end = text_starts_with(end, " L") ? skip_digits(end + 2) : NULL;
    return end && *end == ':' ? end + 1 : NULL;
}

int32_t log_take_label(char **line)
{
    char *rank, *rest;
    if (!(rest = after_number(*line, &rank)) && !(rest = after_brackets(*line, &rank)) &&
        !(rest = after_tag(*line, &rank)) && !(rest = after_host(*line, &rank)) &&
        !(rest = after_gpaw(*line, &rank)))
        return -1;
    *line = rest + (*rest == ' ');
    return log_rank(rank);
}

static int32_t take_petsc_label(char **line)
{
    static const char words[] = "]PETSC ERROR:";
    char *end = **line == '[' ? skip_digits(*line + 1) : NULL;
    if (!end || !text_starts_with(end, words))
        return -1;
    int32_t rank = log_rank(*line + 1);
    end += strlen(words);
    *line = end + (*end == ' ');
    return rank;
}

/* A program's own label inside the launcher's says the same again. */
static void skip_own_label(char **line, int32_t rank)
{
    char *rest = *line;
    if (log_take_label(&rest) == rank && !isdigit((unsigned char)(*line)[strspn(*line, " ")]))
        *line = rest;
}

struct log_line log_unlabel(struct labels *labels, char *line)
{
    /* jsrun puts the number of the step, which is nearly always 1, before the rank. */
    char *inner;
    if (text_starts_with(line, "1: ") && line[3] != ' ' && after_number(line + 3, &inner))
        line += 3;
    struct log_line result = {.rank = log_take_label(&line)};
    bool is_launchers = result.rank >= 0;
    if (is_launchers)
        skip_own_label(&line, result.rank);
    for (int32_t rank; (rank = take_petsc_label(&line)) >= 0; result.from_petsc = true) {
        if (is_launchers)
            continue;
        if (result.from_petsc && labels->count < MOST_WAITING_LABELS)
            labels->waiting[labels->count++] = result.rank;
        result.rank = rank;
    }
    if (result.rank < 0 && labels->count) {
        result = (struct log_line){.rank = labels->waiting[0], .from_petsc = true};
        memmove(labels->waiting, labels->waiting + 1, --labels->count * sizeof *labels->waiting);
    }
    result.text = line;
    return result;
}

void log_make_plain(char *text, size_t size)
{
    for (char *c = text; (c = memchr(c, '\0', text + size - c));)
        *c = ' ';
    if (text_starts_with(text, "\xef\xbb\xbf"))
        memmove(text, text + 3, size - 2);
    log_drop_colours(text);
    log_plain_spaces(text);
    for (char *c = text; *c; c++)
        if (((unsigned char)*c < ' ' && *c != '\n' && *c != '\t') || *c == '\x7f')
            *c = *c == '\r' && c[1] != '\n' && c[1] != '\r' ? '\n' : ' ';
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
