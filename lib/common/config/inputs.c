/* AMReX inputs files and arguments, in the grammar of its ParmParse. */
#include "common/config/config.h"

#include "common/config/inputs_text.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILES = 64 };

struct reader {
    struct config *map;
    int dimensions, files;
    size_t values;
    struct error *err;
};

static int read_text(struct reader *reader, char *text, const char *name);

static int read_file(struct reader *reader, const char *path)
{
    char *text = file_read_text(path, CONFIG_MOST_BYTES, reader->err);
    int result = text ? read_text(reader, text, path) : -1;
    free(text);
    return result;
}

/* AMReX looks in the working directory. Beside the including file is the other place meant. */
static int include(struct reader *reader, const struct config *name)
{
    if (++reader->files > MOST_FILES)
        return config_error(name, reader->err,
                            "more than %d files are included; does a file include itself?",
                            MOST_FILES);
    int folder = (int)(basename(name->file) - name->file);
    char *beside = xasprintf("%.*s%s", folder, name->file, name->text);
    const char *path = access(name->text, F_OK) == 0 ? name->text : beside;
    int result = access(path, R_OK) == 0
                     ? read_file(reader, path)
                     : config_error(name, reader->err, "cannot read the FILE '%.200s'", name->text);
    free(beside);
    return result;
}

/* "[1, 2]" and "(1,2)" hold their items. Other brackets are arithmetic, and stay one value. */
static void append_token(struct config *list, const struct token *token)
{
    char *text = xstrndup(token->start, token->length);
    bool several = token->kind == TOKEN_BRACKETED && (text[0] == '[' || strchr(text, ','));
    if (!several) {
        config_append(list, config_create_scalar(text, list->file, list->line));
        free(text);
        return;
    }
    text[token->length - 1] = '\0';
    struct lexer items = {.next = text + 1, .separators = ",", .comments = true};
    for (struct token item; (item = inputs_next_token(&items)).kind < TOKEN_END;) {
        char *value = xstrndup(item.start, item.length);
        config_append(list, config_create_scalar(value, list->file, list->line));
        free(value);
        if (list->count > CONFIG_MOST_NODES)
            break;
    }
    free(text);
}

/* A list of one is a scalar. */
static struct config *simplify(struct config *list)
{
    if (list->count != 1)
        return list;
    struct config *only = config_copy(list->children[0]);
    config_destroy(list);
    return only;
}

static bool is_key(const struct token *token, const struct lexer *after)
{
    struct lexer ahead = *after;
    return token->kind == TOKEN_WORD && inputs_next_token(&ahead).kind == TOKEN_EQUALS;
}

/* The values run to the end of the line, or to the next "key =" on it. */
static int read_values(struct reader *reader, struct lexer *lexer, struct config *list)
{
    for (;;) {
        struct lexer ahead = *lexer;
        struct token token = inputs_next_token(&ahead);
        if (token.kind == TOKEN_UNCLOSED)
            return config_error(list, reader->err, "a %c is never closed", *token.start);
        if (token.kind == TOKEN_END || token.starts_line || is_key(&token, &ahead))
            return 0;
        if (token.kind == TOKEN_EQUALS)
            return config_error(
                list, reader->err,
                "an = has no key before it; if it is part of a value, quote the value");
        append_token(list, &token);
        if (reader->values + list->count > CONFIG_MOST_NODES)
            return config_error(list, reader->err, "more than %d values", CONFIG_MOST_NODES);
        *lexer = ahead;
    }
}

static int read_definition(struct reader *reader, struct lexer *lexer, const char *key,
                           struct config *list)
{
    int result = read_values(reader, lexer, list);
    reader->values += list->count;
    if (result == 0 && !list->count) {
        result = config_error(list, reader->err, "%.200s has no value", key);
    } else if (result == 0 && strcmp(key, "FILE") == 0 && list->count == 1) {
        result = include(reader, list->children[0]);
    } else if (result == 0 && strcmp(key, "UNSET") == 0) {
        for (size_t i = 0; i < list->count; i++)
            config_remove(reader->map, list->children[i]->text);
    } else if (result == 0) {
        config_put(reader->map, key, simplify(list));
        return 0;
    }
    config_destroy(list);
    return result;
}

static int read_text(struct reader *reader, char *text, const char *name)
{
    if (inputs_select_lines(text, name, reader->dimensions, reader->err) < 0)
        return -1;
    struct lexer lexer = {.next = text, .line = 1, .separators = "=", .comments = true};
    struct token table = {.start = ""}; /* the last "[group]" line */
    for (struct token token; (token = inputs_next_token(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_BRACKETED && *token.start == '[' && token.length < 256) {
            table = (struct token){.start = token.start + 1, .length = token.length - 2};
            continue;
        }
        if (!is_key(&token, &lexer))
            return error_set(reader->err, "%s:%d: expected 'key = value' at '%.*s'%s", name,
                             token.line, (int)strnlen(token.start, strcspn(token.start, "\r\n")),
                             token.start,
                             reader->map->count ? "; a \\ continues the line before" : "");
        inputs_next_token(&lexer);
        char *word = xstrndup(token.start, token.length);
        bool grouped = table.length && strcmp(word, "FILE") != 0 && strcmp(word, "UNSET") != 0;
        char *key = grouped ? xasprintf("%.*s.%s", (int)table.length, table.start, word) : NULL;
        int result = read_definition(reader, &lexer, key ? key : word,
                                     config_create(CONFIG_LIST, name, token.line));
        free(key);
        free(word);
        if (result < 0)
            return -1;
    }
    return 0;
}

struct config *config_parse_inputs(const char *text, const char *name, int dimensions,
                                   struct error *err)
{
    struct reader reader = {
        .map = config_create(CONFIG_MAP, name, 1), .dimensions = dimensions, .err = err};
    char *copy = xstrdup(text);
    int result = read_text(&reader, copy, name);
    free(copy);
    if (result == 0)
        return reader.map;
    config_destroy(reader.map);
    return NULL;
}

struct config *config_read_inputs(const char *path, int dimensions, struct error *err)
{
    char *text = file_read_text(path, CONFIG_MOST_BYTES, err);
    struct config *map = text ? config_parse_inputs(text, path, dimensions, err) : NULL;
    free(text);
    return map;
}

static const char COMMAND_LINE[] = "command line";

/* The shell has done the quoting, so # and = are text, and so is what does not split cleanly. */
static struct config *argument_value(const char *text)
{
    struct config *list = config_create(CONFIG_LIST, COMMAND_LINE, 0);
    struct lexer lexer = {.next = text, .separators = ""};
    struct token token;
    while ((token = inputs_next_token(&lexer)).kind < TOKEN_END)
        append_token(list, &token);
    if (token.kind == TOKEN_UNCLOSED || !list->count) {
        config_destroy(list);
        return config_create_scalar(text, COMMAND_LINE, 0);
    }
    list->text = xstrdup(text);
    return simplify(list);
}

static bool starts_definition(int count, char *const *arguments)
{
    return strchr(arguments[0], '=') || (count > 1 && arguments[1][0] == '=');
}

int config_override(struct config *map, int count, char *const *arguments, struct error *err)
{
    for (int i = 0; i < count;) {
        if (!starts_definition(count - i, arguments + i) || arguments[i][0] == '=')
            return error_set(err, "%s: expected key=value, not '%.200s'", COMMAND_LINE,
                             arguments[i]);
        char *text = xstrdup(arguments[i++]);
        while (i < count && (!strchr(text, '=') || !starts_definition(count - i, arguments + i))) {
            char *longer = xasprintf("%s %s", text, arguments[i++]);
            free(text);
            text = longer;
        }
        char *value = strchrnul(text, '=');
        *value++ = '\0';
        config_set(map, text_trim(text), argument_value(text_trim(value)));
        free(text);
    }
    return 0;
}
