#include "jobs/results/pattern.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/regex_form.h"
#include "common/text.h"

#include <regex.h>
#include <stdlib.h>
#include <sys/param.h>

enum { LONGEST_PATTERN = 2000, LONGEST_LINE = 1 << 30 };

struct pattern {
    regex_t regex;
    struct regex_form form;
};

struct pattern *pattern_compile(const char *text, struct error *err)
{
    if (!*text || strlen(text) > LONGEST_PATTERN) {
        error_set(err, "it must have from 1 to %d characters", LONGEST_PATTERN);
        return NULL;
    }
    struct pattern *pattern = xcalloc(1, sizeof *pattern);
    bool any_case = text_starts_with(text, "(?i)");
    text += any_case || text_starts_with(text, "(?m)") ? strlen("(?i)") : 0;
    int result = regex_translate(text, &pattern->form, err);
    int flags = REG_EXTENDED | REG_NEWLINE | (any_case ? REG_ICASE : 0);
    if (result == 0 && (result = regcomp(&pattern->regex, pattern->form.posix, flags)))
        regerror(result, &pattern->regex, err->text, sizeof err->text);
    if (any_case)
        *pattern->form.needle = '\0';
    free(pattern->form.posix);
    if (!result)
        return pattern;
    free(pattern);
    return NULL;
}

void pattern_destroy(struct pattern *pattern)
{
    if (pattern)
        regfree(&pattern->regex);
    free(pattern);
}

int pattern_groups(const struct pattern *pattern)
{
    return pattern->form.outer_groups;
}

struct search {
    const struct pattern *pattern;
    const char *end;
    bool last_only;
    match_visitor *visit;
    void *context;
    char *window; /* the lines that a match may span, as plain text */
    size_t room;
};

static const char *line_end(const char *line, const char *end)
{
    const char *found = memchr(line, '\n', end - line);
    return found ? found : end;
}

/* A progress line that is rewritten after a carriage return counts as several. Gives the length of
 * the first line. */
static size_t fill_window(struct search *search, const char *line, const char *stop)
{
    size_t size = 0, first = SIZE_MAX;
    if (!search->window || (size_t)(stop - line) >= search->room)
        search->window = xreallocarray(search->window, search->room = stop - line + 1, 1);
    for (const char *c = line; c < stop && size < LONGEST_LINE; c++) {
        if (*c == '\n' && first == SIZE_MAX)
            first = size;
        if (*c != '\r' || (c + 1 < stop && c[1] != '\n'))
            search->window[size++] = *c == '\r' ? '\n' : *c ? *c : ' ';
    }
    search->window[size] = '\0';
    return MIN(first, size);
}

/* The matches that begin in LINE. */
static bool search_line(struct search *search, const char *line)
{
    const struct pattern *pattern = search->pattern;
    const char *stop = line_end(line, search->end), *value = NULL;
    for (int i = 0; i < pattern->form.line_breaks && stop < search->end; i++)
        stop = line_end(stop + 1, search->end);
    if (*pattern->form.needle &&
        !memmem(line, stop - line, pattern->form.needle, strlen(pattern->form.needle)))
        return true;
    size_t first = fill_window(search, line, stop), size = strlen(search->window), length = 0;
    regmatch_t found[REGEX_MOST_GROUPS + 1] = {{.rm_eo = (regoff_t)size}};
    while ((size_t)found->rm_so <= first &&
           regexec(&pattern->regex, search->window, pattern->form.posix_group[1] + 1, found,
                   REG_STARTEND) == 0 &&
           (size_t)found->rm_so <= first) {
        regmatch_t group = found[pattern->form.posix_group[1]];
        if (group.rm_so >= 0) {
            value = search->window + group.rm_so;
            length = group.rm_eo - group.rm_so;
            if (!search->last_only && !search->visit(value, length, search->context))
                return false;
        }
        *found = (regmatch_t){MAX(found->rm_eo, found->rm_so + 1), (regoff_t)size};
    }
    return !search->last_only || !value || search->visit(value, length, search->context);
}

bool pattern_search(const struct pattern *pattern, const char *text, size_t size, bool backwards,
                    match_visitor *visit, void *context)
{
    struct search search = {pattern, text + size, backwards, visit, context, NULL, 0};
    bool goes_on = true;
    for (const char *line = text; !backwards && goes_on && line < search.end;) {
        goes_on = search_line(&search, line);
        line = MIN(line_end(line, search.end), search.end - 1) + 1;
    }
    for (const char *line = search.end; backwards && goes_on && line > text;) {
        const char *before = memrchr(text, '\n', line - 1 - text);
        goes_on = search_line(&search, line = before ? before + 1 : text);
    }
    free(search.window);
    return goes_on;
}
