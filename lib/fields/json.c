#include "fields/json.h"

#include "base/memory.h"

#include <stdlib.h>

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
