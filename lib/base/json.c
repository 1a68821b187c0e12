#include "base/json.h"

#include "base/memory.h"

#include <math.h>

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
    char *ascii = xstrdup(text);
    for (char *c = ascii; *c; c++)
        if (*c & 0x80)
            *c = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

void json_print(FILE *out, json_t *value)
{
    json_dumpf(value, out, JSON_INDENT(1) | JSON_ENCODE_ANY);
    putc('\n', out);
    json_decref(value);
}
