#include "plotfile/fields/history.h"

#include "common/error.h"
#include "common/json.h"
#include "common/memory.h"
#include "plotfile/fields/survey.h"

#include <inttypes.h>
#include <stdlib.h>

struct history {
    FILE *out;
    json_t *steps; /* NULL for text */
    int width;
    const char *last_good, *first_bad;
    char *trouble;
    json_t *bad_step, *bad_time;
    struct health health;
};

static void print_row(const struct history *history, const struct survey *survey, bool first)
{
    const struct plotfile_mesh *mesh = &survey->file->mesh;
    struct statistics shown = {.range = {NAN, NAN}};
    int64_t cells = 0, bad = 0;
    int level;
    for (level = 0; level < mesh->level_count; level++)
        cells += level_cells(&mesh->levels[level]);
    for (int variable = mesh->variable_count - 1; variable >= 0; variable--) {
        shown = survey_overall(survey, variable, &level);
        bad += statistics_bad(&shown);
    }
    const char *name = mesh->variable_count ? mesh->variables[0] : "";
    if (first)
        fprintf(history->out, "%-*s %8s %13s %6s %12s %10s %13s %13s  of %s\n", history->width,
                "plotfile", "step", "time", "levels", "cells", "NaN or Inf", "min", "max", name);
    fprintf(history->out, "%-*s %8" PRId64 " %13.7g %6d %12" PRId64 " %10" PRId64, history->width,
            survey->file->path, mesh->levels[0].step, mesh->time, mesh->level_count, cells, bad);
    if (shown.range.min <= shown.range.max)
        fprintf(history->out, " %13.7g %13.7g\n", shown.range.min, shown.range.max);
    else
        fprintf(history->out, " %13s %13s\n", "-", "-"); /* No value is finite. */
}

/* Takes TROUBLE over. MESH is NULL if the plotfile could not be opened. */
static void judge(struct history *history, const char *path, const struct plotfile_mesh *mesh,
                  char *trouble)
{
    if (history->first_bad) {
        free(trouble);
    } else if (trouble) {
        history->first_bad = path;
        history->trouble = trouble;
        history->bad_step = mesh ? json_integer(mesh->levels[0].step) : json_null();
        history->bad_time = mesh ? json_figure(mesh->time) : json_null();
    } else {
        history->last_good = path;
    }
}

/* Returns whether it could be read. */
static bool add_step(struct history *history, const char *path, const struct selection *selection,
                     bool first)
{
    struct error err;
    struct survey survey = {0};
    struct plotfile *file = source_open_part(path, selection, &err);
    bool read = file && survey_take(&survey, file, &err) == 0;
    char *trouble = read ? survey_trouble(&survey) : xstrdup(err.text);
    history->health.unreadable |= !read;
    history->health.not_finite |= read && trouble;
    if (history->steps)
        json_array_append_new(history->steps, read ? survey_json(&survey, false)
                                                   : json_pack("{so so}", "path", json_text(path),
                                                               "error", json_text(err.text)));
    else if (read)
        print_row(history, &survey, first);
    else
        fprintf(history->out, "%-*s cannot be read: %s\n", history->width, path, err.text);
    judge(history, path, file ? &file->mesh : NULL, trouble);
    survey_free(&survey);
    plotfile_close(file);
    return read;
}

static void print_verdict(const struct history *history, size_t count)
{
    FILE *out = history->out;
    if (!history->first_bad) {
        fprintf(out, "\nAll %zu can be read, and have no NaN or Inf.\n", count);
        return;
    }
    fprintf(out, "\nThe first bad plotfile is %s", history->first_bad);
    if (json_is_integer(history->bad_step))
        fprintf(out, ", step %lld", (long long)json_integer_value(history->bad_step));
    fprintf(out, ": %s\n", history->trouble);
    if (history->last_good)
        fprintf(out, "The last good one before it is %s.\n", history->last_good);
}

static json_t *verdict_json(const struct history *history)
{
    if (!history->first_bad)
        return json_null();
    return json_pack("{so sO sO so so}", "path", json_text(history->first_bad), "step",
                     history->bad_step, "time", history->bad_time, "text",
                     json_text(history->trouble), "last_good", json_text(history->last_good));
}

struct health history_print(FILE *out, const struct series *series,
                            const struct selection *selection, bool as_json)
{
    struct history history = {.out = out, .steps = as_json ? json_array() : NULL, .width = 8};
    for (size_t i = 0; i < series->count; i++)
        if ((int)strlen(series->paths[i]) > history.width)
            history.width = (int)strlen(series->paths[i]);
    bool any_read = false;
    for (size_t i = 0; i < series->count; i++)
        any_read |= add_step(&history, series->paths[i], selection, !any_read);
    if (as_json)
        json_print(out, json_pack("{so so}", "series", history.steps, "first_bad",
                                  verdict_json(&history)));
    else
        print_verdict(&history, series->count);
    json_decref(history.bad_step);
    json_decref(history.bad_time);
    free(history.trouble);
    return history.health;
}
