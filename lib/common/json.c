#include "common/json.h"

#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>

json_t *json_figure(double value)
{
    if (isfinite(value))
        return json_real(value);
    return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

json_t *json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value || !text)
        return value;
    char *valid = xstrdup(text);
    for (char *c = valid; *c; c += text_character_size(c))
        if (!text_character_size(c))
            *c = '?';
    value = json_string(valid);
    free(valid);
    return value;
}

json_t *json_integers(const int32_t *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_integer(values[i]));
    return array;
}

json_t *json_figures(const double *values, int count)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_figure(values[i]));
    return array;
}

json_t *json_texts(char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_text(texts[i]));
    return array;
}

void json_add_named(json_t *object, const char *name, json_t *value)
{
    json_t *clean = json_text(name);
    char *key = xstrdup(json_string_value(clean));
    for (int number = 2; json_object_get(object, key); number++) {
        free(key);
        key = xasprintf("%s (%d)", json_string_value(clean), number);
    }
    json_object_set_new(object, key, value);
    json_decref(clean);
    free(key);
}

void json_print(FILE *out, json_t *value)
{
    json_dumpf(value, out, JSON_INDENT(1) | JSON_ENCODE_ANY);
    putc('\n', out);
    json_decref(value);
}
