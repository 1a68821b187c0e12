#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void describe(struct error *err, const char *cause, const char *format, va_list args)
{
    int saved = errno;
    struct error next; /* The arguments may point into ERR. */
    int used = vsnprintf(next.text, sizeof next.text, format, args);
    if (cause && used >= 0 && (size_t)used < sizeof next.text)
        snprintf(next.text + used, sizeof next.text - used, ": %s", cause);
    *err = next;
    errno = saved;
}

int error_set(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    describe(err, NULL, format, args);
    va_end(args);
    return -1;
}

int error_system(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    describe(err, strerror(errno), format, args);
    va_end(args);
    return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
    struct error inner = *err;
    va_list args;
    va_start(args, format);
    describe(err, inner.text, format, args);
    va_end(args);
    return -1;
}
