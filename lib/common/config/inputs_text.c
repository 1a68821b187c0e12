#include "common/config/inputs_text.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/text.h"

#include <ctype.h>
#include <string.h>

enum directive { NO_DIRECTIVE, IF, ELIF, ELSE, ENDIF };

static bool compare_dimensions(const char *test, int dimensions, bool *holds)
{
    char operation[3], wanted[2];
    int end = 0;
    sscanf(test + (*test == '('), "AMREX_SPACEDIM%2[<>=!]%1[123]%n", operation, wanted, &end);
    if (!end)
        return false;
    int difference = dimensions - (wanted[0] - '0');
    if (operation[0] == '!')
        *holds = difference != 0;
    else
        *holds = strchr(operation, difference == 0 ? '=' : difference < 0 ? '<' : '>');
    return true;
}

/* Any other line that starts with # is a comment. */
static enum directive directive_of(const char *line, size_t length, int dimensions, bool *holds)
{
    char packed[40] = "";
    for (size_t i = 0, used = 0; i < length && used + 1 < sizeof packed; i++)
        if (!isspace((unsigned char)line[i]))
            packed[used++] = line[i];
    *holds = true;
    if (strcmp(packed, "#else") == 0)
        return ELSE;
    if (strcmp(packed, "#endif") == 0)
        return ENDIF;
    if (strcmp(packed, "#ifndefAMREX_USE_GPU") == 0)
        return IF;
    *holds = false;
    if (strcmp(packed, "#ifdefAMREX_USE_GPU") == 0)
        return IF;
    if (text_starts_with(packed, "#if") && compare_dimensions(packed + 3, dimensions, holds))
        return IF;
    if (text_starts_with(packed, "#elif") && compare_dimensions(packed + 5, dimensions, holds))
        return ELIF;
    return NO_DIRECTIVE;
}

struct branch {
    bool active, settled;
    int line;
};

int inputs_select_lines(char *text, const char *name, int dimensions, struct error *err)
{
    struct branch branches[CONFIG_MOST_DEPTH + 1] = {{.active = true}}, *top = branches;
    bool in_namelist = false, holds;
    for (char *end = text; (end = strchr(end, '\r')); end++)
        *end = end[1] == '\n' ? ' ' : '\n';
    for (int line = 1; *text; line++) {
        size_t length = strcspn(text, "\n");
        char first = text[strspn(text, " \t")];
        enum directive directive = directive_of(text, length, dimensions, &holds);
        if (directive == IF && top == branches + CONFIG_MOST_DEPTH)
            return error_set(err, "%s:%d: nested more than %d deep", name, line, CONFIG_MOST_DEPTH);
        if (directive > IF && top == branches)
            return error_set(err, "%s:%d: this line has no #if before it", name, line);
        if (directive == IF)
            *++top = (struct branch){.line = line};
        if (directive == ENDIF) {
            top--;
        } else if (directive != NO_DIRECTIVE) {
            top->active = top[-1].active && holds && !top->settled;
            top->settled |= holds;
        }
        in_namelist |= top->active && first == '&';
        if (in_namelist || !top->active)
            memset(text, ' ', length);
        in_namelist &= first != '/';
        text += length + (text[length] != '\0');
    }
    return top == branches ? 0 : error_set(err, "%s:%d: this #if has no #endif", name, top->line);
}

/* The length of a backslash and the line break that it hides, or 0. */
static size_t continuation(const char *text)
{
    size_t blanks = *text == '\\' ? strspn(text + 1, " \t\r") : 0;
    return *text == '\\' && text[1 + blanks] == '\n' ? blanks + 2 : 0;
}

static void move_to(struct lexer *lexer, const char *end)
{
    for (; lexer->next < end; lexer->next++)
        lexer->line += *lexer->next == '\n';
}

/* Returns whether a line ended. */
static bool skip_blanks(struct lexer *lexer)
{
    for (bool line_ended = false;;) {
        const char *at = lexer->next;
        if (*at == '#' && lexer->comments) {
            lexer->next = strchrnul(at, '\n');
        } else if (continuation(at)) {
            move_to(lexer, at + continuation(at));
        } else if (isspace((unsigned char)*at) || (*at == ',' && *lexer->separators == ',')) {
            line_ended |= *at == '\n';
            move_to(lexer, at + 1);
        } else {
            return line_ended;
        }
    }
}

static const char *end_of_word(const struct lexer *lexer, const char *at)
{
    while (!isspace((unsigned char)*at) && !strchr(lexer->separators, *at) && !continuation(at) &&
           !(*at == '#' && lexer->comments))
        at++;
    return at;
}

/* Just past the bracket that closes the one at AT, or NULL. */
static const char *end_of_brackets(const struct lexer *lexer, const char *at)
{
    for (size_t depth = 0; *at; at++) {
        if (*at == '"')
            at = strchr(at + 1, '"');
        else if (*at == '#' && lexer->comments)
            at = strchr(at, '\n');
        else if (strchr("([{", *at))
            depth++;
        else if (strchr(")]}", *at) && --depth == 0)
            return at + 1;
        if (!at)
            break;
    }
    return NULL;
}

static struct token quoted(struct lexer *lexer, struct token token)
{
    const char *quote = text_starts_with(token.start, "\"\"\"") ? "\"\"\"" : "\"";
    const char *start = token.start + strlen(quote), *end = strstr(start, quote);
    if (!end)
        return token;
    token.kind = TOKEN_QUOTED;
    token.start = start + (quote[1] && *start == '\n');
    token.length = end - token.start;
    move_to(lexer, end + strlen(quote));
    return token;
}

struct token inputs_next_token(struct lexer *lexer)
{
    struct token token = {.kind = TOKEN_UNCLOSED, .starts_line = skip_blanks(lexer)};
    const char *start = token.start = lexer->next, *end = start;
    token.line = lexer->line;
    if (!*start) {
        token.kind = TOKEN_END;
    } else if (*start == '=' && *lexer->separators == '=') {
        token.kind = TOKEN_EQUALS;
        end++;
    } else if (*start == '"') {
        return quoted(lexer, token);
    } else if (strchr("([{", *start)) {
        const char *closed = end_of_brackets(lexer, start);
        if (!closed)
            return token;
        end = end_of_word(lexer, closed); /* "(a+b)/2" goes on */
        token.kind = end == closed ? TOKEN_BRACKETED : TOKEN_WORD;
    } else {
        token.kind = TOKEN_WORD;
        end = end_of_word(lexer, start);
    }
    token.length = end - start;
    move_to(lexer, end);
    return token;
}
