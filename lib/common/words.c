#include "common/words.h"

#include "common/memory.h"
#include "common/sort.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void words_add(struct words *words, const char *format, ...)
{
    if (!words->items)
        words->items = xgrow(NULL, 0, sizeof *words->items);
    words->items = xgrow(words->items, words->count + 1, sizeof *words->items);
    va_list args;
    va_start(args, format);
    if (vasprintf(&words->items[words->count++], format, args) < 0)
        abort();
    va_end(args);
}

void words_append(struct words *words, ...)
{
    va_list args;
    va_start(args, words);
    for (const char *word; (word = va_arg(args, const char *));)
        words_add(words, "%s", word);
    va_end(args);
}

void words_append_argv(struct words *words, char *const *argv)
{
    for (; argv && *argv; argv++)
        words_add(words, "%s", *argv);
}

void words_add_all(struct words *words, const struct words *more)
{
    words_append_argv(words, more->items);
}

void words_split(struct words *words, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        words_add(words, "%.*s", (int)length, text);
        text += length;
    }
}

void words_clear(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

char *words_join(const struct words *words, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < words->count; i++)
        size += strlen(words->items[i]) + strlen(separator);
    char *text = xcalloc(size, 1), *end = text;
    for (size_t i = 0; i < words->count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), words->items[i]);
    return text;
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void words_sort(struct words *words)
{
    SORT(words->items, words->count, compare);
}

bool words_has(const struct words *sorted, const char *word)
{
    return sorted->count && bsearch(&word, sorted->items, sorted->count, sizeof word, compare);
}
