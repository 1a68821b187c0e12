#include "jobs/script/script.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "jobs/script/arrays.h"
#include "jobs/script/launch_function.h"
#include "jobs/script/quote.h"
#include "jobs/spec/job.h"
#include "jobs/spec/sweep.h"
#include "launch/slurm/header.h"
#include "launch/slurm/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct script {
    FILE *out;
    char *text;
    size_t size;
};

static void script_begin(struct script *script)
{
    if (!(script->out = open_memstream(&script->text, &script->size)))
        abort();
}

static char *script_end(struct script *script, int result)
{
    fclose(script->out);
    if (result == 0)
        return script->text;
    free(script->text);
    return NULL;
}

char *script_config_text(const struct config *config, struct error *err)
{
    struct script script;
    script_begin(&script);
    return script_end(&script, config_write_yaml(script.out, config, err));
}

static void put_title(FILE *out, const char *name, const char *what)
{
    fputs("#!/usr/bin/env bash\n# ", out);
    quote_comment(out, name);
    fprintf(out, ": %s. Written by run-job.\n", what);
}

static int put_preamble(FILE *out, const struct words *options, struct error *err)
{
    char *library = layout_find("lib/rankwise/job.sh", err);
    if (!library)
        return -1;
    slurm_write_header(out, options);
    fputs("\nsource ", out);
    quote_word(out, library);
    fputs(" || exit\n\n", out);
    free(library);
    return 0;
}

/* End the line with the config, as a here-document on descriptor 3. */
static int put_config(FILE *out, const struct config *config, struct error *err)
{
    char *text = script_config_text(config, err), end[32] = "END_OF_CONFIG";
    if (!text)
        return -1;
    for (unsigned n = 2; strstr(text, end); n++)
        snprintf(end, sizeof end, "END_%u_OF_CONFIG", n);
    fprintf(out, " 3<<'%s'\n%s%s\n", end, text, end);
    free(text);
    return 0;
}

static int put_job(FILE *out, const struct job *job, const struct words *options, struct error *err)
{
    char *what = options->count ? slurm_describe(options) : xstrdup("for this machine");
    put_title(out, job->name, what);
    free(what);
    if (put_preamble(out, options, err) < 0 || launch_function_write(out, job, err) < 0)
        return -1;
    fputs(
        "\n# Make the run's folder, call launch, pass signals on, record the status and requeue.\n"
        "job_run launch \"$@\"",
        out);
    return put_config(out, job->config, err);
}

char *script_for_job(const struct job *job, const struct words *options, struct error *err)
{
    struct script script;
    script_begin(&script);
    return script_end(&script, put_job(script.out, job, options, err));
}

static int put_first_cases(FILE *out, const struct sweep *sweep, struct error *err)
{
    enum { SHOWN = 8 };
    fputs("# Each case is a job of its own, with its folder in ", out);
    quote_comment(out, sweep->folder);
    fputs(":\n", out);
    for (size_t i = 0; i < sweep->count && i < SHOWN; i++) {
        struct job *job = sweep_case(sweep, i, err);
        if (!job)
            return -1;
        char *name = sweep_case_name(job);
        fprintf(out, "#   %zu  %s ", i, name);
        quote_words(out, &job->command);
        for (size_t step = 0; step < job->step_count; step++) {
            int64_t ranks = job->steps[step]->ranks;
            fprintf(out, "\n#        %s", job->steps[step]->step);
            fprintf(out, ranks > 1 ? ", on %" PRId64 " ranks:" : ":", ranks);
            quote_words(out, &job->steps[step]->command);
        }
        putc('\n', out);
        free(name);
        job_destroy(job);
    }
    if (sweep->count > SHOWN)
        fprintf(out, "#   and %zu more\n", sweep->count - SHOWN);
    return 0;
}

static int put_sweep_start(FILE *out, const struct sweep *sweep, const struct words *options,
                           const char *manner, struct error *err)
{
    char *request = options->count ? slurm_describe(options) : xstrdup("run this with bash");
    char *what =
        xasprintf("%zu case%s, %s%s", sweep->count, sweep->count == 1 ? "" : "s", manner, request);
    put_title(out, sweep->name, what);
    free(what);
    free(request);
    return put_preamble(out, options, err) < 0 ? -1 : put_first_cases(out, sweep, err);
}

char *script_for_pack(const struct sweep *sweep, const struct words *options, size_t at_once,
                      struct error *err)
{
    struct script script;
    script_begin(&script);
    if (put_sweep_start(script.out, sweep, options, "in one allocation of ", err) < 0)
        return script_end(&script, -1);
    fprintf(script.out, "\n# Run the unfinished ones, this many at once.\njob_pack %zu", at_once);
    return script_end(&script, put_config(script.out, sweep->config, err));
}

static void put_cases(FILE *out, const struct job_array *array)
{
    char *cases = rankset_text(&array->cases, 0);
    fputs(cases, out);
    free(cases);
}

static void put_submissions(FILE *out, const struct job_arrays *arrays)
{
    fputs("\nif (($# == 0)); then\n", out);
    for (size_t i = 0; i < arrays->count; i++) {
        fprintf(out, "    job_submit_array %s", arrays->chained && i ? "--after-previous " : "");
        put_cases(out, &arrays->items[i]);
        quote_words(out, &arrays->items[i].options);
        putc('\n', out);
    }
    fputs("    exit\nfi\n", out);
}

char *script_for_arrays(const struct sweep *sweep, const struct job_arrays *arrays,
                        struct error *err)
{
    struct script script;
    script_begin(&script);
    bool one = arrays->count == 1;
    if (put_sweep_start(script.out, sweep, one ? &arrays->items->options : &(struct words){0},
                        one ? "as an array, each of " : "as several arrays; ", err) < 0)
        return script_end(&script, -1);
    if (!one)
        put_submissions(script.out, arrays);
    fputs("\n# Task N runs the Nth of these cases.\njob_array_task ", script.out);
    if (one)
        put_cases(script.out, arrays->items);
    else
        fputs("\"$1\"", script.out);
    return script_end(&script, put_config(script.out, sweep->config, err));
}
