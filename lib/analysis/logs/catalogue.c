#include "analysis/logs/catalogue.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_MESSAGES = 5000, USUAL_LINES = 12, MOST_LINES = 200 };

struct message_file {
    struct config *tree; /* which the messages' strings point into */
    struct known_message *messages;
    size_t count;
};

static struct {
    bool is_loaded;
    struct message_file *files; /* the last has the first say */
    size_t file_count;
    struct words problems;
} catalogue;

static void file_clear(struct message_file *file)
{
    for (size_t i = 0; i < file->count; i++) {
        expression_destroy(file->messages[i].pattern);
        expression_destroy(file->messages[i].after);
        expression_destroy(file->messages[i].more);
        expression_destroy(file->messages[i].until);
    }
    free(file->messages);
    config_destroy(file->tree);
}

static int read_expression(const struct config *node, bool is_ours, struct expression **expression,
                           struct error *err)
{
    const char *text = NULL;
    if (config_text(node, &text, err) < 0)
        return -1;
    if (!text)
        return 0;
    *expression = expression_create(text, err);
    /* A test compiles ours. */
    if (!*expression || (!is_ours && expression_compile(*expression, err) < 0))
        return config_error(node, err, "%s", err->text);
    return 0;
}

static int read_format(const struct config *node, int groups, const char **format,
                       struct error *err)
{
    if (config_text(node, format, err) < 0)
        return -1;
    for (const char *c = *format; c && (c = strchr(c, '$')); c++)
        if (isdigit((unsigned char)c[1]) && c[1] - '0' > groups)
            return config_error(node, err, "it uses $%c, but the pattern has %d ( ) group%s", c[1],
                                groups, groups == 1 ? "" : "s");
    return 0;
}

/* Words of its own in a quotation would be put in the program's mouth. */
static int check_quote(const struct config *node, const char *quote, struct error *err)
{
    for (const char *c = quote; c && *c; c++)
        if (isalnum((unsigned char)*c) &&
            !(isdigit((unsigned char)*c) && c > quote && c[-1] == '$'))
            return config_error(node, err,
                                "only groups, such as $1, and punctuation are allowed here; put "
                                "your own words in `meaning`");
    return 0;
}

static int read_texts(struct known_message *known, const struct config *node, struct error *err)
{
    const struct {
        const char *key, **value;
    } texts[] = {
        {"source", &known->source}, {"quote", &known->quote},       {"meaning", &known->meaning},
        {"advice", &known->advice}, {"function", &known->function}, {"file", &known->file},
        {"line", &known->line},     {"rank", &known->rank},         {"join", &known->joint}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (read_format(config_find(node, texts[i].key), expression_groups(known->pattern),
                        texts[i].value, err) < 0)
            return -1;
    if (!known->file != !known->line)
        return config_error(node, err, "give both `file` and `line`, or neither");
    if (check_quote(config_find(node, "join"), known->joint, err) < 0)
        return -1;
    return check_quote(config_find(node, "quote"), known->quote, err);
}

static int read_message(struct known_message *known, const struct config *node, bool is_ours,
                        struct error *err)
{
    static const char *const keys[] = {
        "pattern", "after",   "while",  "until",    "lines", "role", "kind", "source",
        "quote",   "meaning", "advice", "function", "file",  "line", "rank", "join"};
    static const char *const roles[] = {"fatal", "error", "hint", "place", "noise", NULL};
    static const char *const kinds[] = {"unknown", "input", "numerical", "memory", "heap",
                                        "bug",     "setup", "system",    "peer",   NULL};
    if (node->kind == CONFIG_MAP && config_check_keys(node, keys, COUNT_OF(keys), err) < 0)
        return -1;
    if (!config_find(node, "pattern"))
        return config_error(node, err, "a message needs a `pattern`");
    if (read_expression(config_find(node, "pattern"), is_ours, &known->pattern, err) < 0 ||
        read_expression(config_find(node, "after"), is_ours, &known->after, err) < 0 ||
        read_expression(config_find(node, "while"), is_ours, &known->more, err) < 0 ||
        read_expression(config_find(node, "until"), is_ours, &known->until, err) < 0)
        return -1;
    int role = LINE_FATAL, kind = MESSAGE_UNKNOWN;
    int64_t lines = known->more || known->until ? USUAL_LINES : 0;
    if (config_choice(config_find(node, "role"), roles, &role, err) < 0 ||
        config_choice(config_find(node, "kind"), kinds, &kind, err) < 0 ||
        config_integer(config_find(node, "lines"), 0, MOST_LINES, &lines, err) < 0)
        return -1;
    known->role = role;
    known->kind = kind;
    known->most_lines = (int)lines;
    return read_texts(known, node, err);
}

static int read_messages(struct message_file *file, bool is_ours, struct error *err)
{
    static const char *const keys[] = {"messages"};
    if (config_check_keys(file->tree, keys, COUNT_OF(keys), err) < 0)
        return -1;
    const struct config *list = config_find(file->tree, "messages");
    if (list && list->kind != CONFIG_LIST)
        return config_error(list, err, "expected a list, each item beginning with `- pattern:`");
    if (config_length(list) > MOST_MESSAGES)
        return config_error(list, err, "more than the limit of %d messages", MOST_MESSAGES);
    for (size_t i = 0; i < config_length(list); i++)
        if (read_message(APPEND(file->messages, file->count), config_item(list, i), is_ours, err) <
            0)
            return -1;
    return 0;
}

static int add_file(const char *path, bool is_ours, struct error *err)
{
    struct message_file file = {.tree = config_read_yaml(path, err)};
    if (!file.tree || read_messages(&file, is_ours, err) < 0) {
        file_clear(&file);
        return -1;
    }
    *APPEND(catalogue.files, catalogue.file_count) = file;
    return 0;
}

/* A mistake in one of these must not cost a job its verdict. */
static void try_file(const char *path, bool is_ours)
{
    struct error err;
    if (add_file(path, is_ours, &err) < 0)
        words_add(&catalogue.problems, "a file of known messages was left out: %s", err.text);
}

static void try_listed_files(const char *list)
{
    char *copy = xstrdup(list);
    for (char *colon = copy; colon;) {
        colon = strrchr(copy, ':');
        const char *path = colon ? colon + 1 : copy;
        if (*path)
            try_file(path, false);
        if (colon)
            *colon = '\0';
    }
    free(copy);
}

static void try_users_file(void)
{
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    char *path = folder && *folder
                     ? xasprintf("%s/rankwise/messages.yaml", folder)
                     : xasprintf("%s/.config/rankwise/messages.yaml", home ? home : "");
    if (access(path, F_OK) == 0)
        try_file(path, false);
    free(path);
}

static void load(void)
{
    if (catalogue.is_loaded)
        return;
    catalogue.is_loaded = true;
    struct error err;
    char *ours = layout_find("share/rankwise/messages.yaml", &err);
    if (ours)
        try_file(ours, true);
    else
        words_add(&catalogue.problems, "%s", err.text);
    free(ours);
    const char *list = getenv("RANKWISE_MESSAGES");
    try_listed_files(list ? list : "");
    try_users_file();
}

int catalogue_add(const char *path, struct error *err)
{
    load();
    return add_file(path, false, err);
}

const char *catalogue_problem(size_t index)
{
    return index < catalogue.problems.count ? catalogue.problems.items[index] : NULL;
}

const struct known_message *catalogue_message(size_t index)
{
    load();
    for (size_t i = catalogue.file_count; i-- > 0; index -= catalogue.files[i].count)
        if (index < catalogue.files[i].count)
            return &catalogue.files[i].messages[index];
    return NULL;
}

void catalogue_forget(void)
{
    for (size_t i = 0; i < catalogue.file_count; i++)
        file_clear(&catalogue.files[i]);
    free(catalogue.files);
    words_clear(&catalogue.problems);
    memset(&catalogue, 0, sizeof catalogue);
}
