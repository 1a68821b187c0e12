/* target.c: the remarks and checks that the writers of all formats share. */
#include "plotfile/convert/target.h"
#include "common/error.h"
#include "common/text.h"

#include <float.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/statvfs.h>

void conversion_remark(struct conversion *conversion, const char *format, ...)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct words *remarks = conversion->remarks;
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < remarks->count && strcmp(remarks->items[i], text) != 0)
        i++;
    if (i == remarks->count)
        words_add(remarks, "%s", text);
    pthread_mutex_unlock(&lock);
}

void conversion_drop_particles(struct conversion *conversion, const char *format)
{
    for (int i = 0; i < conversion->file->species_count; i++)
        conversion_remark(conversion, "%s holds no particles, so '%s' is left out; .h5 holds them",
                          format, conversion->file->species[i].about.name);
}

void conversion_drop_extra(struct conversion *conversion, const char *name)
{
    conversion_remark(conversion, "'%s' is not mesh or AMReX particle data, and is left out", name);
}

void conversion_watch(struct conversion *conversion, const plotfile_value *values, int64_t count)
{
    if (!conversion->options->float32)
        return;
    struct plotfile_range range = kernel_tally(values, count).range;
    if (range.max > FLT_MAX || range.min < -FLT_MAX)
        conversion->overflowed = true;
}

int conversion_reserve(const struct conversion *conversion, double bytes, struct error *err)
{
    struct statvfs disk;
    if (statvfs(conversion->draft, &disk) < 0 || !disk.f_blocks)
        return 0;
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    if (bytes <= room)
        return 0;
    return error_set(err, "%s would take %s, but only %s is free", conversion->output,
                     text_bytes(bytes).text, text_bytes(room).text);
}

int conversion_fail(const struct conversion *conversion, struct error *err)
{
    struct error cause = *err;
    const char *name = strstr(cause.text, conversion->draft);
    if (!name)
        return -1;
    return error_set(err, "%.*s%s%s", (int)(name - cause.text), cause.text, conversion->output,
                     name + strlen(conversion->draft));
}
