#include "analysis/profile/tinyprofiler_import.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/pattern.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char total_mark[] = "TinyProfiler total time across processes";
static const char ranks_mark[] = "MPI initialized with ";

enum { ROW_FIGURES = 5 }; /* NCalls, min, avg, max and Max % */

struct parser {
    struct profile *profile;
    char *cursor;
    size_t line;
    char *label; /* what a launcher puts before each of rank 0's lines, such as "0: " */
    struct error *err;
};

bool tiny_is_in(const char *text)
{
    return strcasestr(text, total_mark) != NULL;
}

static int fail(const struct parser *parser, const char *problem)
{
    return error_set(parser->err, "%s:%zu: %s", parser->profile->run, parser->line, problem);
}

static int too_many(const struct parser *parser, int limit, const char *things)
{
    return error_set(parser->err, "%s:%zu: over the limit of %d %s", parser->profile->run,
                     parser->line, limit, things);
}

/* The next line of rank 0 that is not blank, without its label. */
static char *next_line(struct parser *parser)
{
    for (char *line; (line = text_next_line(&parser->cursor));) {
        parser->line++;
        line += strspn(line, " \t");
        if (text_starts_with(line, parser->label) &&
            *(line = text_trim(line + strlen(parser->label))))
            return line;
    }
    return NULL;
}

static bool begins(const char *line, const char *words)
{
    return strncasecmp(line, words, strlen(words)) == 0;
}

/* Names can hold blanks and digits, so a row is taken apart from its end. */
static char *cut_last_word(char *line)
{
    char *word = line + strlen(line);
    while (word > line && !isspace((unsigned char)word[-1]))
        word--;
    char *end = word;
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    if (end == line)
        return NULL;
    *end = '\0';
    return word;
}

static bool is_figure(double value)
{
    return value >= 0 && value < 1e12;
}

static struct spread spread_of(const struct profile *profile, const double figures[3])
{
    int32_t ranks = profile->ranks ? profile->ranks : 1;
    return (struct spread){.min = figures[0],
                           .avg = figures[1],
                           .max = figures[2],
                           .sum = figures[1] * ranks,
                           .max_rank = ranks == profile->ranks && ranks == 1 ? 0 : -1,
                           .count = ranks};
}

static int read_row(struct parser *parser, struct zone_table *table, char *line, bool inclusive,
                    int extra_columns)
{
    double figures[ROW_FIGURES - 1];
    for (int column = ROW_FIGURES + extra_columns; column-- > 0;) {
        const char *word = cut_last_word(line);
        if (!word || (column < ROW_FIGURES - 1 &&
                      !(text_to_number(word, &figures[column]) && is_figure(figures[column]))))
            return fail(parser, "expected a name, the calls, three times and a percentage");
        if (column == ROW_FIGURES - 1 && !text_ends_with(word, "%"))
            return fail(parser, "the row does not end in a percentage");
    }
    uint32_t id = zone_table_add(table, -1, &(struct rankwise_zone_totals){.name = line});
    if (id >= PATTERN_MOST_NAMES)
        return too_many(parser, PATTERN_MOST_NAMES, "zones");
    struct zone_row *zone = &table->rows[id];
    struct spread *time_s = inclusive ? &zone->inclusive_s : &zone->exclusive_s;
    *time_s = spread_of(parser->profile, figures + 1);
    zone->calls = (uint64_t)figures[0] * (uint64_t)time_s->count;
    zone->folded = strcmp(line, "Other") == 0;
    zone->mpi_s.max_rank = -1;
    return 0;
}

/* After its heading, a table has a rule, its rows and another rule. */
static int read_table(struct parser *parser, struct zone_table *table, const char *heading)
{
    bool inclusive = strcasestr(heading, "Incl. Min") != NULL;
    int extra_columns = strcasestr(heading, "Imbalance") ? 2 : 0; /* in our own output */
    int rules = 0;
    for (char *line; (line = next_line(parser));) {
        if (line[strspn(line, "-")] == '\0' && ++rules == 2)
            return 0;
        if (line[strspn(line, "-")] && read_row(parser, table, line, inclusive, extra_columns) < 0)
            return -1;
    }
    return fail(parser, "TinyProfiler's table is cut short");
}

static struct zone_table *begin_region(struct profile *profile, const char *name)
{
    struct region_row *region = APPEND(profile->regions, profile->region_count);
    region->name = region->path = name_index_keep(&profile->texts, name);
    region->parent = INDEX_ABSENT;
    region->zones.wall_s = profile->wall_s;

    char *timer = xasprintf("REG::%s", name);
    uint32_t id = name_index_find(&profile->zones.names, timer);
    free(timer);
    region->wall_s.max_rank = region->mpi_s.max_rank = -1;
    if (id != INDEX_ABSENT) {
        region->wall_s = profile->zones.rows[id].inclusive_s;
        region->entries = profile->zones.rows[id].calls;
    }
    return &region->zones;
}

static int read_tables(struct parser *parser)
{
    struct profile *profile = parser->profile;
    struct zone_table *table = &profile->zones;
    int tables = 0;
    for (char *line; (line = next_line(parser));) {
        if (begins(line, "BEGIN REGION "))
            table = begin_region(profile, line + strlen("BEGIN REGION "));
        else if (begins(line, "Name") && strcasestr(line, "NCalls") &&
                 strcasestr(line, "cl. Min")) {
            if (read_table(parser, table, line) < 0)
                return -1;
            tables++;
        }
        if (profile->region_count > REGION_LIMIT)
            return too_many(parser, REGION_LIMIT, "regions");
    }
    if (tables < 2 * (1 + (int)profile->region_count))
        return fail(parser, "TinyProfiler's report is cut short");
    zone_table_sort(&profile->zones);
    for (size_t i = 0; i < profile->region_count; i++)
        zone_table_sort(&profile->regions[i].zones);
    return 0;
}

static int read_total(struct parser *parser, char *line)
{
    struct profile *profile = parser->profile;
    double times[3];
    char *numbers = strchr(line, ':');
    for (int i = 2; i >= 0; i--) {
        const char *word = numbers ? cut_last_word(numbers) : NULL;
        if (!word || !text_to_number(word, &times[i]) || !is_figure(times[i]) ||
            (i > 0 && !cut_last_word(numbers)))
            return fail(parser, "expected the total time as MIN ... AVG ... MAX");
    }
    /* A build without MPI does not give its number of processes. */
    if (!profile->ranks && times[0] == times[2])
        profile->ranks = 1;
    if (!profile->ranks)
        *APPEND(profile->notes, profile->note_count) =
            xstrdup("The file does not give the number of ranks, so the call counts are those of "
                    "one rank.");
    profile->zones.wall_s = profile->wall_s = spread_of(profile, times);
    profile->working_s = profile->wall_s.max;
    return 0;
}

/* Move to the last report, and note the number of ranks that was last announced before it. */
static int find_report(struct parser *parser)
{
    char *text = parser->cursor, *mark = NULL;
    size_t reports = 0;
    for (char *at = text; (at = strcasestr(at, total_mark)); at++, reports++)
        mark = at;
    if (!mark)
        return error_set(parser->err, "%s: no TinyProfiler report in it", parser->profile->run);
    for (char *at = text; (at = strcasestr(at, ranks_mark)) && at < mark;) {
        long ranks = strtol(at += strlen(ranks_mark), NULL, 10);
        if (ranks > 0 && ranks <= RANK_LIMIT)
            parser->profile->ranks = (int32_t)ranks;
    }
    for (char *at = text; (at = memchr(at, '\n', mark - at)); parser->line++)
        parser->cursor = ++at;
    char *label = parser->cursor + strspn(parser->cursor, " \t");
    parser->label = xstrndup(label, mark - label);
    text_trim(parser->label);
    if (reports > 1)
        *APPEND(parser->profile->notes, parser->profile->note_count) =
            xasprintf("The file holds %zu reports; this is the last.", reports);
    return 0;
}

struct profile *tiny_parse(char *text, const char *name, struct error *err)
{
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->run = xstrdup(name);
    profile->imported = profile->complete = true;
    if (!strchr(text, '\n'))
        for (char *c = text; (c = strchr(c, '\r'));)
            *c = '\n';
    struct parser parser = {.profile = profile, .cursor = text, .err = err};
    int status = find_report(&parser);
    if (status == 0) {
        char *line = next_line(&parser);
        status = line ? read_total(&parser, line) : fail(&parser, "the report is cut short");
    }
    if (status == 0)
        status = read_tables(&parser);
    free(parser.label);
    if (status == 0)
        return profile;
    profile_destroy(profile);
    return NULL;
}
