/* What rankwise.f90 declares. Compilers add an underscore to a name, and pass a string's length
 * after the arguments. */
#include "runtime/core/symbol.h"
#include "runtime/trace/zone.h"

#include <string.h>

/* The length is an int to some compilers and a size_t to others; its low half serves for both. */
SYMBOL(void, rankwise_zone_begin_, const char *name, unsigned length)
{
    char text[256];
    size_t kept = strnlen(name, length < sizeof text ? length : sizeof text - 1);
    while (kept && name[kept - 1] == ' ')
        kept--;
    memcpy(text, name, kept);
    text[kept] = '\0';
    rankwise_zone_begin(text);
}

SYMBOL(void, rankwise_zone_end_, void)
{
    rankwise_zone_end();
}
