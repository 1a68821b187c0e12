#include "analysis/symbols/names.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

enum { LONGEST_TEMPLATE_ARGUMENTS = 40 };

/* How gfortran, flang and Intel write a module's procedure. */
static const struct {
    const char *before, *between, *after;
} fortran_forms[] = {{"__", "_MOD_", ""}, {"_QM", "P", ""}, {"", "_mp_", "_"}};

/* "module::procedure", or NULL. */
static char *fortran_name(const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(fortran_forms); i++) {
        if (!text_starts_with(symbol, fortran_forms[i].before) ||
            !text_ends_with(symbol, fortran_forms[i].after))
            continue;
        const char *module = symbol + strlen(fortran_forms[i].before);
        const char *between = strstr(module, fortran_forms[i].between);
        if (!between || !islower((unsigned char)*module))
            continue;
        const char *procedure = between + strlen(fortran_forms[i].between);
        int length = (int)strlen(procedure) - (int)strlen(fortran_forms[i].after);
        if (length > 0)
            return xasprintf("%.*s::%.*s", (int)(between - module), module, length, procedure);
    }
    return NULL;
}

char *name_in_full(const char *symbol)
{
    char *bare = xstrndup(symbol, strcspn(symbol, "@")); /* without its version */
    char *name =
        text_starts_with(bare, "_Z") ? __cxa_demangle(bare, NULL, NULL, NULL) : fortran_name(bare);
    if (!name)
        return bare;
    free(bare);
    return name;
}

char *name_of_type(const char *mangled)
{
    char *name = __cxa_demangle(mangled, NULL, NULL, NULL);
    return name ? name : xstrdup(mangled);
}

/* Past the bracket that closes the one at TEXT. */
static const char *skip_brackets(const char *text)
{
    char open = *text, close = open == '(' ? ')' : (char)(open + 2);
    int depth = 0;
    do
        depth += (*text == open) - (*text == close);
    while (*++text && depth > 0);
    return text;
}

/* Past the operator's name at TEXT, whose brackets and blanks would mislead. */
static const char *skip_operator(const char *text)
{
    text += strlen("operator");
    if (text_starts_with(text, "()"))
        return text + 2;
    if (*text == ' ')
        return text + strcspn(text, "(");
    return text + strspn(text, *text == '<' ? "<=>" : ">=!+-*/%&|^~[],");
}

static bool is_operator(const char *text, const char *start)
{
    return text_starts_with(text, "operator") && !isalnum((unsigned char)text[8]) &&
           text[8] != '_' && (text == start || text[-1] == ':' || text[-1] == ' ');
}

/* Past " const", " &&" and the like, which follow parameters. */
static const char *skip_qualifiers(const char *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (text_starts_with(text, qualifiers[i]))
            text += strlen(qualifiers[i]);
    return text;
}

/* In place: the result is never longer. */
static void shorten(char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *out = name;
    for (const char *in = name, *next; *in; in = next) {
        const char *kept = in; /* from here to `next` is copied */
        next = in + 1;
        if (text_starts_with(in, anonymous)) {
            kept = next = in + strlen(anonymous);
        } else if (is_operator(in, name)) {
            next = skip_operator(in);
            next += text_starts_with(next, " <");
        } else if (*in == '(') {
            kept = next = skip_qualifiers(skip_brackets(in));
        } else if (*in == '[') {
            kept = next = skip_brackets(in);
        } else if (*in == '<') {
            next = skip_brackets(in);
            if (next - in > LONGEST_TEMPLATE_ARGUMENTS) {
                out = mempcpy(out, "<...>", 5);
                kept = next;
            }
        } else if (text_starts_with(in, " [") || (*in == '.' && in != name)) {
            break;
        } else if (*in == ' ' && !text_starts_with(in, " type#")) {
            out = name; /* that was the return type */
            kept = next;
        }
        memmove(out, kept, next - kept);
        out += next - kept;
    }
    *out = '\0';
}

char *name_in_short(const char *symbol)
{
    char *name = fortran_name(symbol);
    if (name) {
        const char *procedure = strrchr(name, ':') + 1;
        memmove(name, procedure, strlen(procedure) + 1);
    } else {
        name = name_in_full(symbol);
    }
    shorten(name);
    if (*name)
        return name;
    free(name);
    return xstrdup(symbol);
}
