#include "analysis/logs/phrase.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>

#define BORDERS "*#%=!|-+<>~_/\\:@$^"

/* Each list has a blank on both sides of a word. One that ends in * stands for its endings too. */
static const char alarms[] = " error err fatal abort aborting aborted panic exception severe stop "
                             "stopping stopped terminating exiting quitting bye critical ";
static const char fillers[] =
    " a an the in on at by of to due with from is was has been will be now program programme code "
    "run job execution calculation simulation called calling rank process proc processor task node "
    "pe mpi exit exits status message occurred detected encountered found abnormal abnormally "
    "termination terminated all above see here end ";
static const char troubles[] =
    " cannot can't couldn't unable fail* invalid illegal missing unknown unrecogni* unsupported "
    "undefined unexpected wrong bad incorrect* inconsisten* incompatible mismatch* insufficient "
    "negative nan diverg* exceed* overflow* singular corrupt* denied must too not doesn't isn't "
    "impossible unphysical unstable violat* blew malformed ";
static const char mild[] = " warning warn note notice info debug hint caution ";
/* What may come after "error" when it announces one, besides a colon or a verb in -ing. */
static const char links[] = " in on at from while when during with occurred detected code ";

enum { LONGEST_WORD = 30, LEADING_WORDS = 4, SHORTEST_RULE = 5, WORDS_OF_A_FIGURE = 4 };

/* The length of the piece of a border at TEXT, which may be one of Unicode's box drawings. */
static size_t border_length(const char *text)
{
    if (text[0] == '\xe2' && (text[1] == '\x94' || text[1] == '\x95') && text[2])
        return 3;
    return *text && strchr(BORDERS, *text);
}

static const char *skip_border(const char *text)
{
    for (size_t length; (length = border_length(text));)
        text += length;
    return text;
}

/* A border that touches a word must be more than the start of a path or an option. */
static bool is_touching_border(const char *text)
{
    return *text == '|' || (strchr("*#%=!-", *text) && text[1] == *text && text[2] == *text);
}

char *phrase_unbox(const char *line)
{
    for (const char *end;; line = end) {
        line += strspn(line, " \t");
        end = skip_border(line);
        if (end > line && *end && !isblank((unsigned char)*end))
            end = is_touching_border(line) ? line + strspn(line, (char[]){*line, '\0'}) : line;
        if (end == line)
            break;
    }
    const char *kept = line;
    for (const char *word = line; *word; word += strspn(word, " \t")) {
        const char *end = word + strcspn(word, " \t");
        if (skip_border(word) != end)
            kept = end;
        word = end;
    }
    const char *run = kept;
    while (run > line && run[-1] == kept[-1])
        run--;
    return xstrndup(line, (run > line && is_touching_border(run) ? run : kept) - line);
}

static bool is_listed(const char *list, const char *word)
{
    for (const char *item = list + 1; *item; item += strcspn(item, " ") + 1) {
        size_t length = *item == *word ? strcspn(item, " *") : 0;
        if (length && strncmp(item, word, length) == 0 && (item[length] == '*' || !word[length]))
            return true;
    }
    return false;
}

/* Copy the next word at *CURSOR in lower case, and return where it began, or NULL. */
static const char *next_word(const char **cursor, char word[LONGEST_WORD + 1])
{
    const char *at = *cursor, *start;
    size_t length = 0;
    while (*at && !isalpha((unsigned char)*at))
        at += isdigit((unsigned char)*at) ? strspn(at, "0123456789.eEdD+-") : 1;
    for (start = at; isalnum((unsigned char)*at) || *at == '_' ||
                     (*at == '\'' && at[1] == 't' && !isalpha((unsigned char)at[2]));
         at++)
        if (length < LONGEST_WORD)
            word[length++] = (char)tolower((unsigned char)*at);
    word[length] = '\0';
    *cursor = at;
    return length ? start : NULL;
}

bool phrase_has_fraction(const char *text)
{
    for (const char *c = text; *c; c++)
        if (isdigit((unsigned char)*c) && c[1] &&
            (c[1] == '.' ? isdigit((unsigned char)c[2])
                         : strchr("eEdD", c[1]) && (c[2] == '-' || c[2] == '+')))
            return true;
    return false;
}

/* WORD, an alarm, begins at START and ends at END. "Error estimate" and "stop time" are none. */
static bool announces(const char *word, const char *start, const char *end)
{
    char next[LONGEST_WORD + 1];
    const char *mark = end + strspn(end, " "), *cursor = end;
    bool is_noun = text_starts_with(word, "err"), is_shouted = isupper((unsigned char)start[1]);
    if (*mark == '=' || (*end == '.' && isalpha((unsigned char)end[1])))
        return false;
    if (!*mark || strchr(":!,]*#-(>", *mark) || strcmp(word, "fatal") == 0)
        return true;
    if (text_starts_with(word, "stop") || strcmp(word, "critical") == 0 ||
        strcmp(word, "exiting") == 0)
        return false;
    return is_shouted || !is_noun ||
           (next_word(&cursor, next) && (is_listed(links, next) || text_ends_with(next, "ing")));
}

struct reading {
    size_t words, telling; /* all of them, and those that are neither alarms nor fillers */
    bool has_alarm, is_announced, has_trouble, is_mild, is_fatal;
    const char *rest; /* after the announcement */
    size_t words_after;
};

static struct reading read_words(const char *bare)
{
    struct reading reading = {0};
    char word[LONGEST_WORD + 1];
    bool is_denied = false;
    for (const char *cursor = bare, *start; (start = next_word(&cursor, word)); reading.words++) {
        bool is_alarm = is_listed(alarms, word) && !is_denied;
        reading.words_after += reading.is_announced;
        reading.has_alarm |= is_alarm;
        reading.is_fatal |= is_alarm && strcmp(word, "fatal") == 0;
        reading.telling += !is_alarm && !is_listed(fillers, word);
        reading.is_mild |=
            reading.words < LEADING_WORDS && !reading.is_announced && is_listed(mild, word);
        /* "0 failed" and "failures: 0" count what did not happen. */
        bool is_count = (start - bare >= 2 && text_starts_with(start - 2, "0 ") &&
                         text_starts_with(word, "fail")) ||
                        strcmp(cursor + strspn(cursor, " :="), "0") == 0;
        reading.has_trouble |= (is_listed(troubles, word) && !is_count && !is_denied) ||
                               (is_denied && (!strcmp(word, "such") || !strcmp(word, "space"))) ||
                               (!strcmp(word, "out") && text_starts_with(cursor, " of ") &&
                                isalpha((unsigned char)cursor[4]));
        if (is_alarm && !reading.is_announced && announces(word, start, cursor) &&
            (reading.words < LEADING_WORDS || isupper((unsigned char)start[1]) || *cursor == ':' ||
             text_starts_with(word, "abort"))) {
            reading.is_announced = true;
            reading.rest = cursor;
        }
        is_denied = strcmp(word, "no") == 0 || strcmp(word, "without") == 0;
    }
    return reading;
}

/* Letters drawn large are made of one letter each. */
static bool is_drawing(const char *bare)
{
    for (const unsigned char *c = (const unsigned char *)bare; *c; c++)
        if (isdigit(*c) || *c > 127 || (isalpha(*c) && isalpha(c[1]) && *c != c[1]))
            return false;
    return true;
}

enum tone phrase_tone(const char *line, const char *bare)
{
    if (!*bare) {
        size_t marks = 0;
        for (const char *c = line; *c; c++)
            marks += !isblank((unsigned char)*c);
        return marks >= SHORTEST_RULE && !strstr(line, "   ") ? TONE_RULE : TONE_BLANK;
    }
    if (is_drawing(bare))
        return TONE_BLANK;
    struct reading reading = read_words(bare);
    bool is_figure = reading.is_announced && !reading.has_trouble && !reading.is_fatal &&
                     phrase_has_fraction(reading.rest) && reading.words_after <= WORDS_OF_A_FIGURE;
    if (reading.is_mild || is_figure)
        return TONE_ORDINARY;
    if (reading.has_alarm && !reading.telling && !phrase_has_fraction(bare))
        return TONE_ALARM;
    /* "L2 error: 0", or a table's last column. */
    if (reading.is_announced && (reading.words_after || reading.has_trouble || reading.is_fatal ||
                                 strcmp(reading.rest, ":") == 0 || *reading.rest == '!'))
        return TONE_ERROR;
    return reading.has_trouble ? TONE_TROUBLE : TONE_ORDINARY;
}

bool phrase_is_alike(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789 ");
        b += strspn(b, "0123456789 ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}
