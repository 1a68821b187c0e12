/* The output is read from its end backwards, and the message that is worth most is kept. */
#include "analysis/logs/last_words.h"

#include "analysis/logs/log_line.h"
#include "analysis/logs/quotation.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

enum worth {
    WORTH_NONE,
    WORTH_LAST,
    WORTH_ECHO,  /* of another process's end */
    WORTH_TERSE, /* a word or two, as in STOP 'read_mesh', which the line before may explain */
    WORTH_TROUBLE,
    WORTH_ERROR,
    WORTH_FATAL,
};

/* How many ordinary lines may follow a message. After more, the program evidently went on. */
enum { AFTER_TROUBLE = 3, AFTER_ERROR = 40, AFTER_TERSE = 1 };
enum { PLACE_DISTANCE = 120, MOST_CANDIDATES = 200 };

static void fill(char **field, const struct expression_match *match, const char *format)
{
    if (!*field)
        *field = expression_fill(match, format);
}

static int32_t fill_number(const struct expression_match *match, const char *format)
{
    char *text = expression_fill(match, format);
    int32_t number = text ? log_rank(text) : -1;
    free(text);
    return number;
}

/* A function with no file is a library's. */
static void take_place(struct last_words *words, const struct known_message *known,
                       const struct expression_match *match)
{
    if (!known->file) {
        fill(&words->raised_in, match, known->function);
    } else if (!words->place.file && fill_number(match, known->line) > 0) {
        fill(&words->place.file, match, known->file);
        fill(&words->place.function, match, known->function);
        words->place.line = words->place.file ? fill_number(match, known->line) : 0;
    }
}

static void take_meaning(struct last_words *words, const struct known_message *known,
                         const struct expression_match *match)
{
    words->kind = words->kind ? words->kind : known->kind;
    fill(&words->source, match, known->source);
    if (words->meaning || words->advice)
        return;
    words->meaning = expression_fill(match, known->meaning);
    words->advice = expression_fill(match, known->advice);
}

/* A hint that names a source is for that program's messages alone, or for those of no known one. */
static bool take_hint(struct last_words *words, const char *source)
{
    struct expression_match match;
    const struct known_message *known;
    for (size_t i = 0; (known = catalogue_message(i)); i++)
        if (known->role == LINE_HINT &&
            (!known->source || !source || strcmp(known->source, source) == 0) &&
            expression_matches(known->pattern, words->text, &match)) {
            take_meaning(words, known, &match);
            return true;
        }
    return false;
}

static void take_known(struct last_words *words, const struct said *head)
{
    const struct known_message *known = head->known;
    struct expression_match match;
    said_matches(head, known->pattern, &match);
    if (!known->meaning && !known->advice)
        take_hint(words, known->source);
    take_meaning(words, known, &match);
    take_place(words, known, &match);
    if (words->rank < 0)
        words->rank = fill_number(&match, known->rank);
}

/* A stack lists its innermost frame next to the message, whether before it or after. */
static void find_places(struct last_words *words, const struct transcript *transcript,
                        const struct said *head, int step)
{
    const char *source = head->known ? head->known->source : NULL;
    const struct said *line = head;
    for (int i = 0; i < (source ? PLACE_DISTANCE : 2) && !words->place.file; i++) {
        if (!(line = transcript_next(transcript, line, step)))
            return;
        const struct known_message *known = line->known;
        struct expression_match match;
        if (known && known->role == LINE_FATAL && !phrase_is_alike(line->bare, head->bare))
            return;
        if (known && known->role == LINE_PLACE &&
            (known->source ? source && strcmp(known->source, source) == 0 : i < 2) &&
            said_matches(line, known->pattern, &match)) {
            take_place(words, known, &match);
            words->rank = words->rank < 0 ? fill_number(&match, known->rank) : words->rank;
        }
    }
}

struct search {
    const struct transcript *transcript;
    char *prefix; /* "PROGRAM: ", with which a command begins its error messages; or NULL */
    size_t ordinary, ordinary_at_best; /* lines passed */
    enum worth worth;
    const struct said *head;
    struct last_words *best;
};

/* The most that LINE can be worth. */
static enum worth promise_of(const struct search *search, const struct said *line)
{
    if (line->known && line->known->role == LINE_FATAL)
        return WORTH_FATAL;
    if (line->known || line->tone >= TONE_ALARM)
        return search->ordinary <= AFTER_ERROR ? WORTH_ERROR : WORTH_NONE;
    if (search->prefix && text_starts_with(line->text, search->prefix) &&
        line->tone == TONE_TROUBLE)
        return search->ordinary <= AFTER_ERROR ? WORTH_ERROR : WORTH_NONE;
    if (line->tone == TONE_TROUBLE && search->ordinary <= AFTER_TROUBLE)
        return WORTH_TROUBLE;
    return search->ordinary ? WORTH_NONE : WORTH_LAST;
}

static enum worth worth_of(const struct last_words *words, const struct said *line,
                           enum worth promise, bool has_hint)
{
    const char *blank = strchr(words->text, ' ');
    if (words->kind == MESSAGE_PEER)
        return WORTH_ECHO;
    if (line->known && !words->source && !words->meaning && !words->kind &&
        (!blank || !strchr(blank + 1, ' ')))
        return WORTH_TERSE;
    if (promise == WORTH_LAST && has_hint)
        return WORTH_TROUBLE;
    /* A bare "Error" may head a column of figures. */
    if (line->tone == TONE_ALARM && !line->known && !strpbrk(words->text, "aiouAIOU"))
        return WORTH_NONE;
    return promise;
}

static void consider(struct search *search, const struct said *line, enum worth promise)
{
    struct last_words words = {.rank = line->rank};
    words.text = (line->known ? quote_known : quote_unknown)(search->transcript, line);
    if (!words.text)
        return;
    bool has_hint = !line->known && take_hint(&words, NULL);
    if (line->known)
        take_known(&words, line);
    enum worth worth = worth_of(&words, line, promise, has_hint);
    if (worth <= search->worth) {
        last_words_clear(&words);
        return;
    }
    words.certainty = worth == WORTH_LAST      ? WORDS_LAST
                      : promise == WORTH_FATAL ? WORDS_FATAL
                                               : WORDS_LIKELY;
    words.is_announced = promise >= WORTH_ERROR;
    struct last_words beaten = *search->best;
    *search->best = words;
    last_words_clear(&beaten);
    search->worth = worth;
    search->head = line;
    search->ordinary_at_best = search->ordinary;
}

/* What lies far above a message is about something else, such as an earlier step of the job. */
static bool is_done(const struct search *search)
{
    size_t since = search->ordinary - search->ordinary_at_best;
    return search->worth == WORTH_FATAL || (search->worth == WORTH_TERSE && since > AFTER_TERSE) ||
           (search->worth > WORTH_TERSE && since > AFTER_ERROR);
}

static void search_backwards(struct search *search)
{
    const struct transcript *transcript = search->transcript;
    size_t candidates = 0;
    for (size_t at = transcript->count; at-- > 0 && !is_done(search);) {
        const struct said *line = &transcript->lines[at];
        if (line->is_noise ||
            (line->known ? line->known->role == LINE_PLACE : line->tone <= TONE_RULE))
            continue;
        enum worth promise = promise_of(search, line);
        if (promise > search->worth && (candidates++ < MOST_CANDIDATES || promise == WORTH_FATAL))
            consider(search, line, promise);
        search->ordinary += !line->known && line->tone <= TONE_TROUBLE;
    }
}

bool last_words_find(struct last_words *words, const char *text, size_t size, int32_t rank,
                     const char *program)
{
    struct transcript transcript;
    transcript_read(&transcript, text, size, rank);
    *words = (struct last_words){.rank = -1};
    struct search search = {.transcript = &transcript,
                            .prefix = program ? xasprintf("%s: ", basename(program)) : NULL,
                            .best = words};
    search_backwards(&search);
    if (search.head && words->certainty >= WORDS_LIKELY) {
        find_places(words, &transcript, search.head, -1);
        find_places(words, &transcript, search.head, 1);
    }
    free(search.prefix);
    transcript_clear(&transcript);
    return words->text;
}

void last_words_explain(struct last_words *words, const char *message)
{
    struct last_words found;
    last_words_find(&found, message, strlen(message), -1, NULL);
    if (found.certainty == WORDS_FATAL) {
        *words = found;
        return;
    }
    last_words_clear(&found);
    *words = (struct last_words){.certainty = WORDS_FATAL, .text = xstrdup(message), .rank = -1};
    take_hint(words, NULL);
}

void last_words_clear(struct last_words *words)
{
    free(words->text);
    free(words->place.function);
    free(words->place.file);
    free(words->raised_in);
    free(words->source);
    free(words->meaning);
    free(words->advice);
    memset(words, 0, sizeof *words);
    words->rank = -1;
}
