/* A case's values, and how long ones are shortened so that the cases can still be told apart. */
#include "jobs/table/cases.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_VALUE = 40, CONTEXT = 8 };

const char *case_value(const struct case_row *row, const char *name)
{
    const char *text = json_string_value(json_object_get(row->values, name));
    return text ? text : "";
}

int64_t case_cores(const struct case_row *row)
{
    return row->ranks * row->threads;
}

bool case_went_wrong(const struct case_row *row)
{
    return row->status.state == JOB_FAILED || row->status.state == JOB_KILLED;
}

bool case_value_needs_column(const char *name)
{
    return strcmp(name, "ranks") != 0 && strcmp(name, "threads") != 0;
}

static size_t common_start(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

static size_t character_start(const char *text, size_t at)
{
    while (at && (text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

static void add_piece(struct words *pieces, const char *text, size_t *done, size_t from, size_t to)
{
    from = MAX(*done, character_start(text, from));
    to = character_start(text, MIN(to, strlen(text)));
    if (from >= to)
        return;
    words_add(pieces, "%s%.*s", from > *done ? "..." : "", (int)(to - from), text + from);
    *done = to;
}

/* The text round the first place where any of the SORTED values differ, and round the place where
 * this one differs from those most like it. */
static char *shortened(const struct words *sorted, size_t index)
{
    const char *text = sorted->items[index];
    size_t first = common_start(sorted->items[0], sorted->items[sorted->count - 1]), own = first;
    for (size_t i = index ? index - 1 : 0; i <= index + 1 && i < sorted->count; i++)
        own = i == index ? own : MAX(own, common_start(text, sorted->items[i]));
    if (sorted->count == 1)
        first = own = strlen(text);
    struct words pieces = {0};
    size_t done = 0;
    add_piece(&pieces, text, &done, first - MIN(first, 2 * (size_t)CONTEXT), first + CONTEXT);
    add_piece(&pieces, text, &done, own - MIN(own, CONTEXT), own + 2 * (size_t)CONTEXT);
    words_append(&pieces, text[done] ? "..." : "", NULL);
    char *result = words_join(&pieces, "");
    words_clear(&pieces);
    return result;
}

static json_t *shorten(const struct case_table *table, const char *name)
{
    json_t *distinct = json_object(), *taken = json_object(), *shorts = json_object(), *unused;
    struct words values = {0};
    const char *value;
    for (size_t i = 0; i < table->count; i++)
        json_object_set_new(distinct, case_value(&table->rows[i], name), json_null());
    json_object_foreach (distinct, value, unused)
        words_append(&values, value, NULL);
    words_sort(&values);
    for (size_t i = 0; i < values.count; i++) {
        if (strlen(values.items[i]) <= LONGEST_VALUE || table->is_secret(values.items[i]))
            continue;
        char *text = shortened(&values, i);
        /* Values that differ in three places or more may still look alike. */
        json_int_t count = json_integer_value(json_object_get(taken, text)) + 1;
        json_object_set_new(taken, text, json_integer(count));
        json_object_set_new(shorts, values.items[i],
                            count > 1 ? json_sprintf("%s (%lld)", text, (long long)count)
                                      : json_string(text));
        free(text);
    }
    words_clear(&values);
    json_decref(taken);
    json_decref(distinct);
    return shorts;
}

void cases_shorten_values(struct case_table *table)
{
    table->short_values = json_object();
    for (size_t i = 0; i < table->names.count; i++) {
        const char *name = table->names.items[i];
        size_t row = 0;
        while (row < table->count && strlen(case_value(&table->rows[row], name)) <= LONGEST_VALUE)
            row++;
        if (row < table->count)
            json_object_set_new(table->short_values, name, shorten(table, name));
    }
}

const char *case_short_value(const struct case_table *table, const struct case_row *row,
                             const char *name)
{
    const char *value = case_value(row, name);
    const char *shorter =
        json_string_value(json_object_get(json_object_get(table->short_values, name), value));
    return shorter ? shorter : value;
}

char *case_label(const struct case_table *table, const struct case_row *row,
                 const struct words *names)
{
    struct words pairs = {0};
    for (size_t i = 0; i < names->count; i++)
        if (json_object_get(row->values, names->items[i]))
            words_add(&pairs, "%s=%s", names->items[i],
                      case_short_value(table, row, names->items[i]));
    char *label = words_join(&pairs, ", ");
    words_clear(&pairs);
    return label;
}
