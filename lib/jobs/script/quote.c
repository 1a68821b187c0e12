#include "jobs/script/quote.h"

#include "common/text.h"
#include "common/words.h"

#include <ctype.h>
#include <string.h>

/* Write a backslash before each of SPECIAL, and control characters after ESCAPE, as in C. */
static void put_escaped(FILE *out, const char *text, const char *special, const char *escape)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c == '\n')
            fprintf(out, "%sn", escape);
        else if (iscntrl(*c))
            fprintf(out, "%sx%02x", escape, *c);
        else
            fprintf(out, "%s%c", strchr(special, *c) ? "\\" : "", *c);
}

static bool has_control(const char *text)
{
    while (*text && !iscntrl((unsigned char)*text))
        text++;
    return *text;
}

void quote_word(FILE *out, const char *text)
{
    if (!has_control(text)) {
        text_put_shell(out, text);
        return;
    }
    fputs("$'", out);
    put_escaped(out, text, "\\'", "\\");
    putc('\'', out);
}

void quote_words(FILE *out, const struct words *words)
{
    for (size_t i = 0; i < words->count; i++) {
        putc(' ', out);
        quote_word(out, words->items[i]);
    }
}

void quote_comment(FILE *out, const char *text)
{
    put_escaped(out, text, "", "\\");
}
