#include "analysis/logs/quotation.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_QUOTATION = 400, MOST_PIECES = 16, TALLEST_BOX = 20, MOST_FOLLOWING = 6 };

struct quotation {
    char *pieces[MOST_PIECES];
    size_t count;
};

/* Ranks that fail together each print the message, often line by line in turn. */
static void add_piece(struct quotation *quotation, const char *text)
{
    for (size_t i = 0; i < quotation->count; i++)
        if (phrase_is_alike(quotation->pieces[i], text) ||
            text_ends_with(quotation->pieces[i], text))
            return;
    if (*text && quotation->count < MOST_PIECES)
        quotation->pieces[quotation->count++] = xstrdup(text);
}

static char *join(struct quotation *quotation, const char *joint)
{
    char text[LONGEST_QUOTATION + sizeof "..."];
    size_t used = 0;
    for (size_t i = 0; i < quotation->count; i++) {
        for (const char *c = i ? joint : ""; *c && used <= LONGEST_QUOTATION; c++)
            text[used++] = *c;
        for (const char *c = quotation->pieces[i]; *c && used <= LONGEST_QUOTATION; c++)
            if (!isblank((unsigned char)*c) || (used && text[used - 1] != ' '))
                text[used++] = *c == '\t' ? ' ' : *c;
        free(quotation->pieces[i]);
    }
    if (used <= LONGEST_QUOTATION)
        return used ? xstrndup(text, used) : NULL;
    for (used = LONGEST_QUOTATION; used && (text[used] & 0xc0) == 0x80;)
        used--;
    return xasprintf("%.*s...", (int)used, text);
}

static bool is_empty(const struct said *line)
{
    return line->tone == TONE_BLANK || line->tone == TONE_RULE;
}

static bool is_place(const struct said *line)
{
    return line->known && line->known->role == LINE_PLACE;
}

/* False if LINE is past the end of the message that HEAD began. */
static bool add_known_line(struct quotation *quotation, const struct said *head,
                           const struct said *line, bool *has_begun)
{
    const struct known_message *known = head->known;
    struct expression_match match;
    if (said_matches(line, known->until, NULL))
        return false;
    if (line->known == known)
        return true;
    if (known->more && !said_matches(line, known->more, &match))
        return false;
    if (is_empty(line) || line->is_noise || (is_place(line) && !known->more))
        return known->more || !*has_begun || (known->until && line->tone != TONE_RULE);
    bool has_group = known->more && expression_groups(known->more);
    char *piece = has_group ? expression_fill(&match, "$1") : xstrdup(line->bare);
    if (piece)
        add_piece(quotation, piece);
    free(piece);
    return *has_begun = true;
}

char *quote_known(const struct transcript *transcript, const struct said *head)
{
    const struct known_message *known = head->known;
    struct quotation quotation = {0};
    struct expression_match match;
    said_matches(head, known->pattern, &match);
    char *first = known->quote ? expression_fill(&match, known->quote) : xstrdup(head->bare);
    bool has_begun = first && !text_ends_with(first, ":");
    if (first)
        add_piece(&quotation, first);
    free(first);
    const struct said *line = head;
    for (int taken = 0, seen = 0;
         taken < known->most_lines && seen < known->most_lines + TALLEST_BOX; seen++) {
        line = transcript_next(transcript, line, 1);
        if (!line || !add_known_line(&quotation, head, line, &has_begun))
            break;
        taken += !is_empty(line) && line->known != known;
    }
    return join(&quotation, known->joint ? known->joint : " ");
}

/* The nearest rule above or below LINE, or a title such as "=== ERROR ===". */
static const struct said *find_edge(const struct transcript *transcript, const struct said *line,
                                    int step)
{
    for (int i = 0; i < TALLEST_BOX && (line = transcript_next(transcript, line, step)); i++) {
        if (line->is_noise)
            return NULL;
        if (line->tone == TONE_RULE ||
            (line->tone == TONE_ALARM && step < 0 && strlen(line->text) > strlen(line->bare) + 4))
            return line;
    }
    return NULL;
}

/* Programs also rule off their time steps, so a box is short or begins with an alarm. */
static bool add_box(struct quotation *quotation, const struct transcript *transcript,
                    const struct said *inside)
{
    const struct said *top = find_edge(transcript, inside, -1);
    const struct said *bottom = top ? find_edge(transcript, inside, 1) : NULL;
    const struct said *first = NULL, *line;
    size_t count = 0;
    if (!bottom || *top->text != *bottom->text)
        return false;
    for (line = top; (line = transcript_next(transcript, line, 1)) && line < bottom;) {
        count += !is_empty(line);
        first = first || is_empty(line) ? first : line;
    }
    if (!first || (count > MOST_FOLLOWING && first->tone < TONE_TROUBLE && top->tone == TONE_RULE))
        return false;
    for (line = first; line && line < bottom; line = transcript_next(transcript, line, 1))
        if (!is_empty(line) && line->tone != TONE_ALARM && !is_place(line))
            add_piece(quotation, line->bare);
    return quotation->count;
}

static bool continues(const struct said *line, const struct said *before, const struct said *head)
{
    return line->tone >= TONE_TROUBLE ||
           (line->indent > head->indent && !phrase_has_fraction(line->bare)) ||
           strchr(":,", before->text[strlen(before->text) - 1]) ||
           (*line->text == *head->text && line->text[0] != line->bare[0]) ||
           (head->tone >= TONE_TROUBLE && !strpbrk(line->bare, "0123456789"));
}

static void add_following(struct quotation *quotation, const struct transcript *transcript,
                          const struct said *head)
{
    const struct said *line = head, *before = head;
    bool is_heading = head->tone == TONE_ALARM || text_ends_with(head->bare, ":");
    for (int i = 0; i < TALLEST_BOX && quotation->count < MOST_FOLLOWING; i++) {
        line = transcript_next(transcript, line, 1);
        if (!line || line->is_noise || (line->known && !is_place(line)))
            return;
        if (is_place(line) || line->tone == TONE_ALARM ||
            (is_empty(line) && is_heading && before == head))
            continue;
        if (is_empty(line) || !(is_heading || continues(line, before, head)))
            return;
        add_piece(quotation, line->bare);
        before = line;
    }
}

/* The first of the lines just above LINE that are part of its message. */
static const struct said *find_first(const struct transcript *transcript, const struct said *line)
{
    const struct said *above = line;
    for (int i = 0; i < MOST_FOLLOWING && (above = transcript_next(transcript, above, -1)); i++) {
        if (above->is_noise || above->known || above->tone < TONE_TROUBLE ||
            above->tone == TONE_ALARM)
            break;
        line = above;
    }
    return line;
}

char *quote_unknown(const struct transcript *transcript, const struct said *line)
{
    struct quotation quotation = {0};
    if (add_box(&quotation, transcript, line))
        return join(&quotation, " ");
    if (line->tone != TONE_ALARM) {
        line = line->tone == TONE_ORDINARY ? line : find_first(transcript, line);
        add_piece(&quotation, line->bare);
    }
    add_following(&quotation, transcript, line);
    return join(&quotation, " ");
}
