#include "jobs/import/shell.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

struct reader {
    const char *at;
    struct statement *statement;
    int depth;       /* of open loops, conditions, braces and parentheses */
    int cases;       /* of those, how many are `case`, whose patterns end in a lone ) */
    bool at_command; /* the next word is a command's first */
    bool goes_on;    /* the line has ended in | or && */
    struct words document_ends;
    char *literal; /* room for any word */
};

/* Past the ) or } that closes the bracket at AT. */
static const char *skip_brackets(const char *at)
{
    char open = *at, close = open == '(' ? ')' : '}';
    for (int depth = 0; *at; at++) {
        const char *quote_end = *at == '\'' ? strchr(at + 1, '\'') : NULL;
        at = quote_end ? quote_end : at + (*at == '\\' && at[1]);
        if ((depth += (*at == open) - (*at == close)) == 0)
            return at + 1;
    }
    return at;
}

static const char *skip_expansion(struct reader *reader, const char *at)
{
    reader->statement->runs_commands |= *at == '`' || (at[1] == '(' && at[2] != '(');
    if (*at == '`')
        return strchr(at + 1, '`') ? strchr(at + 1, '`') + 1 : at + 1;
    return at[1] == '(' || at[1] == '{' ? skip_brackets(at + 1) : at + 1;
}

/* Leaves the word, without its quotes, in reader->literal. Returns false if it would be expanded.
 */
static bool read_word(struct reader *reader)
{
    const char *at = reader->at;
    char *end = reader->literal, quote = 0;
    bool is_literal = *at != '~';
    while (*at && (quote || !strchr(" \t\n;&|<>()", *at))) {
        if (quote != '\'' && (*at == '$' || *at == '`')) {
            is_literal = false;
            at = skip_expansion(reader, at);
        } else if (quote != '\'' && *at == '\\' && at[1] && (!quote || strchr("$`\"\\\n", at[1]))) {
            if (at[1] != '\n')
                *end++ = at[1];
            at += 2;
        } else if (quote ? *at == quote : *at == '\'' || *at == '"') {
            quote = (char)(quote ? 0 : *at);
            at++;
        } else {
            is_literal &= quote || !(strchr("*?[{", *at) ||
                                     (*at == '~' && at > reader->at && strchr("=:", at[-1])));
            *end++ = *at++;
        }
    }
    *end = '\0';
    reader->at = at;
    return is_literal && !quote;
}

static void skip_blanks(struct reader *reader)
{
    while (text_starts_with(reader->at += strspn(reader->at, " \t"), "\\\n"))
        reader->at += 2;
}

static void read_redirection(struct reader *reader)
{
    const char *start = reader->at;
    reader->at += strspn(start, "0123456789");
    bool is_document = text_starts_with(reader->at, "<<") && reader->at[2] != '<';
    reader->at += strspn(reader->at, "<>&");
    reader->at += is_document && *reader->at == '-';
    skip_blanks(reader);
    read_word(reader);
    if (is_document) {
        words_append(&reader->document_ends, reader->literal, NULL);
        reader->statement->is_simple = false;
    }
    words_add(&reader->statement->redirections, "%.*s", (int)(reader->at - start), start);
}

static void read_operator(struct reader *reader)
{
    char c = *reader->at++;
    /* A function's body may begin on the next line. */
    bool ends_empty_pair = c == ')' && reader->statement->words.count && reader->at[-2] == '(';
    bool is_doubled = *reader->at == c && strchr("&|;", c);
    reader->at += is_doubled;
    reader->statement->is_simple = false;
    reader->statement->has_background |= c == '&' && !is_doubled;
    reader->depth += reader->cases ? 0 : (c == '(') - (c == ')');
    reader->goes_on = c == '|' || (c == '&' && is_doubled) || ends_empty_pair;
    reader->at_command = true;
}

static void note_keyword(struct reader *reader, const char *word)
{
    static const char *const opening[] = {"if",   "for",    "while", "until",
                                          "case", "select", "{",     NULL};
    static const char *const closing[] = {"fi", "done", "esac", "}", NULL};
    static const char *const before_commands[] = {
        "if", "then", "else", "elif", "while", "until", "do", "!", "{", "function", NULL};
    reader->depth += text_is_among(word, opening) - text_is_among(word, closing);
    reader->cases += (strcmp(word, "case") == 0) - (strcmp(word, "esac") == 0);
    reader->statement->is_simple &= !text_is_among(word, opening);
    reader->at_command = text_is_among(word, before_commands);
}

static void add_word(struct reader *reader)
{
    struct statement *statement = reader->statement;
    const char *start = reader->at;
    bool is_literal = read_word(reader);
    words_add(&statement->words, "%.*s", (int)(reader->at - start), start);
    words_append(&statement->literal, is_literal ? reader->literal : "", NULL);
    const char *word = statement->words.items[statement->words.count - 1];
    if (reader->at_command || (statement->words.count == 3 && strcmp(word, "{") == 0))
        note_keyword(reader, word);
    reader->goes_on = false;
}

static void skip_documents(struct reader *reader)
{
    for (size_t i = 0; i < reader->document_ends.count && *reader->at;) {
        const char *line = reader->at + 1 + strspn(reader->at + 1, "\t");
        const char *end = reader->document_ends.items[i];
        reader->at = strchrnul(line, '\n');
        i += (size_t)(reader->at - line) == strlen(end) && text_starts_with(line, end);
    }
    words_clear(&reader->document_ends);
}

static void read_statement(struct reader *reader)
{
    for (skip_blanks(reader); *reader->at; skip_blanks(reader)) {
        const char *at = reader->at;
        if (*at == '\n') {
            skip_documents(reader);
            if (reader->depth <= 0 && !reader->goes_on)
                return;
            reader->at += *reader->at != '\0';
            reader->at_command = true;
        } else if (*at == '#') {
            reader->at = strchrnul(at, '\n');
        } else if (strspn(at + strspn(at, "0123456789"), "<>") || text_starts_with(at, "&>")) {
            read_redirection(reader);
        } else if (strchr(";&|()", *at)) {
            read_operator(reader);
        } else {
            add_word(reader);
        }
    }
}

struct statement *shell_read(const char *script, size_t *count)
{
    struct statement *statements = NULL;
    char *literal = xcalloc(strlen(script) + 1, 1);
    *count = 0;
    for (const char *at = script; *(at += strspn(at, " \t\n"));) {
        if (*at == '#') {
            at = strchrnul(at, '\n');
            continue;
        }
        struct reader reader = {at, APPEND(statements, *count), .at_command = true,
                                .literal = literal};
        reader.statement->is_simple = true;
        read_statement(&reader);
        words_clear(&reader.document_ends);
        reader.statement->text = xstrndup(at, reader.at - at);
        at = reader.at;
    }
    free(literal);
    return statements;
}

void shell_free(struct statement *statements, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(statements[i].text);
        words_clear(&statements[i].words);
        words_clear(&statements[i].literal);
        words_clear(&statements[i].redirections);
    }
    free(statements);
}

bool shell_is_literal(const struct statement *statement, size_t word)
{
    const char *typed = statement->words.items[word];
    return *statement->literal.items[word] || !typed[strspn(typed, "'\"")];
}
