#include "analysis/logs/expression.h"

#include "analysis/logs/log_line.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/regex_form.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_EXPRESSION = 2000 };

struct expression {
    struct regex_form form;
    bool any_case, is_compiled;
    regex_t regex;
};

struct expression *expression_create(const char *text, struct error *err)
{
    if (!*text || strlen(text) > LONGEST_EXPRESSION) {
        error_set(err, "it must have from 1 to %d characters", LONGEST_EXPRESSION);
        return NULL;
    }
    struct expression *expression = xcalloc(1, sizeof *expression);
    expression->any_case = text_starts_with(text, "(?i)");
    text += expression->any_case ? strlen("(?i)") : 0;
    char *plain = xstrdup(text);
    log_plain_spaces(plain); /* as in the lines that it is to match */
    int status = regex_translate(plain, &expression->form, err);
    free(plain);
    if (status == 0 && expression->form.line_breaks)
        status =
            error_set(err, "it is matched against one line at a time, so it cannot contain \\n");
    if (status == 0)
        return expression;
    expression_destroy(expression);
    return NULL;
}

int expression_compile(struct expression *expression, struct error *err)
{
    if (expression->is_compiled)
        return 0;
    int code = regcomp(&expression->regex, expression->form.posix,
                       REG_EXTENDED | (expression->any_case ? REG_ICASE : 0));
    if (code)
        regerror(code, &expression->regex, err->text, sizeof err->text);
    expression->is_compiled = !code;
    return code ? -1 : 0;
}

void expression_destroy(struct expression *expression)
{
    if (!expression)
        return;
    if (expression->is_compiled)
        regfree(&expression->regex);
    free(expression->form.posix);
    free(expression);
}

int expression_groups(const struct expression *expression)
{
    return expression->form.groups;
}

const char *expression_needle(const struct expression *expression)
{
    return expression->any_case ? "" : expression->form.needle;
}

bool expression_matches(struct expression *expression, const char *line,
                        struct expression_match *match)
{
    struct error ignored;
    /* Finding the groups is many times slower than finding whether it matches. */
    if (!expression ||
        !(expression->any_case ? strcasestr : strstr)(line, expression->form.needle) ||
        expression_compile(expression, &ignored) < 0 ||
        regexec(&expression->regex, line, 0, NULL, 0) != 0)
        return false;
    if (!match)
        return true;
    regmatch_t found[REGEX_MOST_GROUPS + 1];
    if (regexec(&expression->regex, line, COUNT_OF(found), found, 0) != 0)
        return false;
    match->line = line;
    for (int i = 0; i < EXPRESSION_GROUPS; i++)
        match->groups[i] = i <= expression->form.groups ? found[expression->form.posix_group[i]]
                                                        : (regmatch_t){-1, -1};
    return true;
}

char *expression_fill(const struct expression_match *match, const char *format)
{
    if (!format)
        return NULL;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (const char *c = format; *c; c++) {
        if (*c != '$' || !isdigit((unsigned char)c[1])) {
            putc(*c, out);
            continue;
        }
        regmatch_t group = match->groups[*++c - '0'];
        if (group.rm_so >= 0 && group.rm_eo > group.rm_so)
            fwrite(match->line + group.rm_so, 1, group.rm_eo - group.rm_so, out);
    }
    fclose(out);
    const char *trimmed = text_trim(text);
    char *filled = *trimmed ? xstrdup(trimmed) : NULL;
    free(text);
    return filled;
}
