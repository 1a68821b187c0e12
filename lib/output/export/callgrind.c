/* Callgrind's format, for KCachegrind and callgrind_annotate. Samples do not count calls, so each
 * call is given as made once. */
#include "output/export/export.h"

#include <math.h>

/* Names go by number after their first use, which also keeps a leading '(' from being misread. */
struct writer {
    FILE *out;
    struct name_index objects, files, functions;
};

static void put_name(FILE *out, const char *key, struct name_index *known, const char *name)
{
    uint32_t count = known->count, id = name_index_add(known, name ? name : "???");
    print_line(out, "%s=(%u) %s", key, id + 1, id == count ? known->names[id] : "");
}

static void put_function(struct writer *writer, const struct function_row *function, bool called)
{
    put_name(writer->out, called ? "cob" : "ob", &writer->objects, function->place.module);
    put_name(writer->out, called ? "cfi" : "fl", &writer->files, function->place.file);
    put_name(writer->out, called ? "cfn" : "fn", &writer->functions, function->name);
}

static double microseconds(double seconds)
{
    return round(seconds * 1e6);
}

static void put_costs(struct writer *writer, const struct samples *samples)
{
    const char *file = NULL;
    for (size_t i = 0; i < samples->cost_count; i++) {
        const struct line_cost *cost = &samples->costs[i];
        if (i == 0 || cost->function != cost[-1].function) {
            putc('\n', writer->out);
            put_function(writer, &samples->functions[cost->function], false);
            file = samples->functions[cost->function].place.file;
        }
        if (cost->file != file)
            put_name(writer->out, "fi", &writer->files, file = cost->file);
        if (cost->callee != INDEX_ABSENT) {
            put_function(writer, &samples->functions[cost->callee], true);
            fputs("calls=1 0\n", writer->out);
        }
        fprintf(writer->out, "%u %.0f %.0f\n", cost->line, microseconds(cost->time_s),
                microseconds(cost->blocked_s));
    }
}

int export_callgrind(FILE *out, const struct export_source *source, struct error *err)
{
    (void)err;
    const struct profile *profile = source->profile;
    const struct samples *samples = &profile->samples;
    double time_us = 0, blocked_us = 0;
    for (size_t i = 0; i < samples->cost_count; i++)
        if (samples->costs[i].callee == INDEX_ABSENT) {
            time_us += microseconds(samples->costs[i].time_s);
            blocked_us += microseconds(samples->costs[i].blocked_s);
        }
    fputs("# callgrind format\nversion: 1\ncreator: Rankwise " RANKWISE_VERSION "\n", out);
    print_line(out, "cmd: %s", profile->command);
    print_line(out, "desc: Ranks: %zu, summed", profile->rank_count);
    fprintf(out,
            "positions: line\n"
            "event: Time : Sampled time in microseconds\n"
            "event: Blocked : The part of it spent asleep or waiting for I/O\n"
            "events: Time Blocked\n"
            "summary: %.0f %.0f\n",
            time_us, blocked_us);

    struct writer writer = {.out = out};
    put_costs(&writer, samples);
    name_index_clear(&writer.objects);
    name_index_clear(&writer.files);
    name_index_clear(&writer.functions);
    return 0;
}
