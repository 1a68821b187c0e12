/* Recursive descent. A mistake makes the value NaN, which spreads to the result. */
#include "common/config/arithmetic.h"

#include "common/config/config.h"
#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct parser {
    const struct config *node;
    const char *next;
    int *terms_left; /* shared with the keys referred to, which may refer back */
};

static double sum(struct parser *parser);
static double signed_power(struct parser *parser);

static bool take(struct parser *parser, const char *symbol)
{
    while (isspace((unsigned char)*parser->next))
        parser->next++;
    if (!text_starts_with(parser->next, symbol))
        return false;
    parser->next += strlen(symbol);
    return true;
}

static double whole(struct parser parser)
{
    double value = sum(&parser);
    take(&parser, "");
    return *parser.next ? NAN : value;
}

static double bracketed(struct parser *parser)
{
    double value = sum(parser);
    return take(parser, ")") ? value : NAN;
}

static double call(const char *name, double argument)
{
    static const struct {
        const char *name;
        double (*function)(double);
    } functions[] = {{"sqrt", sqrt},   {"cbrt", cbrt}, {"exp", exp},    {"log", log},
                     {"sin", sin},     {"cos", cos},   {"tan", tan},    {"abs", fabs},
                     {"floor", floor}, {"ceil", ceil}, {"round", round}};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function(argument);
    return NAN;
}

static double variable(const struct parser *parser, const char *name)
{
    for (const struct config *map = parser->node->parent; map; map = map->parent) {
        const struct config *node = config_find(map, name);
        if (node && node->kind == CONFIG_SCALAR)
            return whole((struct parser){node, node->text, parser->terms_left});
    }
    return strcmp(name, "pi") == 0 ? M_PI : NAN;
}

static double operand(struct parser *parser)
{
    if (take(parser, "("))
        return bracketed(parser);
    const char *start = parser->next;
    if (!isalpha((unsigned char)*start)) {
        char *end;
        double value = strtod(start, &end);
        parser->next = end;
        return end == start ? NAN : value;
    }
    while (isalnum((unsigned char)*parser->next) || *parser->next == '_' || *parser->next == '.')
        parser->next++;
    char *name = xstrndup(start, parser->next - start);
    double value = take(parser, "(") ? call(name, bracketed(parser)) : variable(parser, name);
    free(name);
    return value;
}

static double signed_power(struct parser *parser)
{
    if (--*parser->terms_left < 0)
        return NAN;
    if (take(parser, "-"))
        return -signed_power(parser);
    if (take(parser, "+"))
        return signed_power(parser);
    double base = operand(parser);
    if (!take(parser, "^") && !take(parser, "**"))
        return base;
    double exponent = signed_power(parser);
    return isnan(base) || isnan(exponent) ? NAN : pow(base, exponent);
}

static double product(struct parser *parser)
{
    for (double value = signed_power(parser);;)
        if (take(parser, "*"))
            value *= signed_power(parser);
        else if (take(parser, "/"))
            value /= signed_power(parser);
        else
            return value;
}

static double sum(struct parser *parser)
{
    for (double value = product(parser);;)
        if (take(parser, "+"))
            value += product(parser);
        else if (take(parser, "-"))
            value -= product(parser);
        else
            return value;
}

bool arithmetic_evaluate(const struct config *node, const char *text, double *value)
{
    int terms_left = 1000;
    *value = whole((struct parser){node, text, &terms_left});
    return isfinite(*value);
}
