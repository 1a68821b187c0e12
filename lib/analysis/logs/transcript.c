#include "analysis/logs/transcript.h"

#include "analysis/logs/log_line.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

enum { MOST_BYTES = 1 << 20, MOST_LINES = 8192, LONGEST_LINE = 1000, LINES_BEFORE = 5 };

struct said *transcript_next(const struct transcript *transcript, const struct said *line, int step)
{
    for (size_t at = line - transcript->lines; (at += step) < transcript->count;) {
        struct said *next = &transcript->lines[at];
        if (next->rank == line->rank || line->rank < 0)
            return next;
    }
    return NULL;
}

bool said_matches(const struct said *line, struct expression *expression,
                  struct expression_match *match)
{
    return expression_matches(expression, line->text, match) ||
           (strcmp(line->text, line->bare) != 0 &&
            expression_matches(expression, line->bare, match));
}

static bool comes_after(const struct transcript *transcript, const struct said *line,
                        struct expression *expression)
{
    for (int i = 0; i < LINES_BEFORE && (line = transcript_next(transcript, line, -1)); i++)
        if (said_matches(line, expression, NULL))
            return true;
    return false;
}

/* The messages that the text can hold, which are few. The caller frees the list. */
static const struct known_message **list_possible(const char *text, size_t size, size_t *count)
{
    const struct known_message **possible = NULL, *known;
    for (size_t i = 0; (known = catalogue_message(i)); i++) {
        const char *needle = expression_needle(known->pattern);
        const char *before = known->after ? expression_needle(known->after) : "";
        if (known->role != LINE_HINT && memmem(text, size, needle, strlen(needle)) &&
            memmem(text, size, before, strlen(before)))
            *APPEND(possible, *count) = known;
    }
    return possible;
}

/* A block of noise takes the rule above it along, which would else seem to close a box. */
static void mark_noise(const struct transcript *transcript, struct said *first)
{
    const struct known_message *known = first->known;
    struct said *above = transcript_next(transcript, first, -1), *last = first;
    if (known->until && above && above->tone == TONE_RULE)
        above->is_noise = true;
    bool is_closed = !known->until;
    for (int i = 0; i < known->most_lines; i++) {
        struct said *next = transcript_next(transcript, last, 1);
        if (!next || (known->more && !said_matches(next, known->more, NULL)))
            break;
        last = next;
        if (said_matches(last, known->until, NULL)) {
            is_closed = true;
            break;
        }
    }
    for (struct said *line = first; line && line <= (is_closed ? last : first);
         line = transcript_next(transcript, line, 1))
        line->is_noise = true;
}

static void look_up(const struct transcript *transcript, size_t size)
{
    size_t count = 0;
    const struct known_message **possible = list_possible(transcript->text, size, &count);
    for (size_t at = 0; at < transcript->count; at++) {
        struct said *line = &transcript->lines[at];
        for (size_t i = 0; i < count && !line->known && *line->text; i++)
            if (said_matches(line, possible[i]->pattern, NULL) &&
                (!possible[i]->after || comes_after(transcript, line, possible[i]->after)))
                line->known = possible[i];
        /* Another process's message can land in the middle of a launcher's block. */
        if (line->known && line->known->role != LINE_NOISE)
            line->is_noise = false;
        else if (line->known && !line->is_noise)
            mark_noise(transcript, line);
    }
    free(possible);
}

static void add_line(struct transcript *transcript, struct log_line line)
{
    if (strnlen(line.text, LONGEST_LINE + 1) > LONGEST_LINE)
        line.text[LONGEST_LINE] = '\0';
    struct said *said = APPEND(transcript->lines, transcript->count);
    said->indent = strspn(line.text, " \t");
    said->text = text_trim(line.text);
    said->rank = line.rank;
    said->bare = phrase_unbox(said->text);
    said->tone = phrase_tone(said->text, said->bare);
}

/* Where the last MOST_LINES lines of TEXT begin. */
static const char *find_start(const char *text, size_t size)
{
    const char *limit = size > MOST_BYTES ? text + size - MOST_BYTES : text, *start = text + size;
    for (int i = 0; i <= MOST_LINES; i++) {
        const char *before = memrchr(limit, '\n', start - limit);
        if (!before)
            return limit;
        start = before;
    }
    return start + 1;
}

void transcript_read(struct transcript *transcript, const char *text, size_t size, int32_t rank)
{
    const char *start = size ? find_start(text, size) : text;
    size -= size ? start - text : 0;
    *transcript = (struct transcript){.text = xcalloc(size + 1, 1)};
    if (!size)
        return;
    memcpy(transcript->text, start, size);
    log_make_plain(transcript->text, size);
    struct labels labels = {0};
    for (char *cursor = transcript->text, *next; (next = text_next_line(&cursor));) {
        struct log_line line = log_unlabel(&labels, next);
        if (rank < 0 || line.rank < 0 || line.rank == rank)
            add_line(transcript, line);
    }
    look_up(transcript, size);
}

void transcript_clear(struct transcript *transcript)
{
    for (size_t i = 0; i < transcript->count; i++)
        free(transcript->lines[i].bare);
    free(transcript->lines);
    free(transcript->text);
    *transcript = (struct transcript){0};
}
