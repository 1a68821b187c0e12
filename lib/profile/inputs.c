#include "profile/inputs.h"

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "profile/tiny.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const size_t longest_log = (size_t)1 << 30;

/* Returns 1 if PATH was imported, and 0, leaving ERR as it is, if it holds no report. */
static int import(struct inputs *inputs, const char *path, struct error *err)
{
    struct error unreadable;
    char *text = file_read_text(path, longest_log, &unreadable);
    bool found = text && tiny_is_in(text);
    struct profile *profile = found ? tiny_parse(text, path, err) : NULL;
    free(text);
    if (profile)
        *APPEND(inputs->imports, inputs->import_count) = profile;
    return profile ? 1 : found ? -1 : 0;
}

int inputs_add(struct inputs *inputs, const char *path, struct error *err)
{
    /* Saved ranks are read twice, which a pipe cannot be. */
    struct stat info;
    bool is_pipe =
        !text_ends_with(path, ".prof") && stat(path, &info) == 0 && S_ISFIFO(info.st_mode);
    if (is_pipe)
        error_set(err, "%s: no TinyProfiler report in it; profiles must be given as files", path);
    else if (run_list_add(&inputs->runs, path, err) == 0)
        return 0;
    return import(inputs, path, err) > 0 ? 0 : -1;
}

void inputs_clear(struct inputs *inputs)
{
    run_list_clear(&inputs->runs);
    for (size_t i = 0; i < inputs->import_count; i++)
        profile_destroy(inputs->imports[i]);
    free(inputs->imports);
    *inputs = (struct inputs){0};
}

size_t inputs_count(const struct inputs *inputs)
{
    return inputs->runs.count + inputs->import_count;
}

struct input inputs_at(const struct inputs *inputs, size_t index)
{
    if (index < inputs->runs.count)
        return (struct input){.run = &inputs->runs.runs[index]};
    return (struct input){.import = &inputs->imports[index - inputs->runs.count]};
}

int inputs_choose(const struct inputs *inputs, const char *name, struct input *chosen,
                  struct error *err)
{
    /* A log among a run's profiles holds less than they do. */
    if (inputs->runs.count && !name && inputs->import_count)
        warnx("%s is TinyProfiler output, and is left out", inputs->imports[0]->run);
    for (size_t i = inputs->import_count; i-- > 0;)
        if (name ? strcmp(inputs->imports[i]->run, name) == 0 : !inputs->runs.count) {
            if (!name && i > 0)
                warnx("%zu runs given; using the last, %s (compare them with --diff or --scaling)",
                      i + 1, inputs->imports[i]->run);
            *chosen = (struct input){.import = &inputs->imports[i]};
            return 0;
        }
    if (name && !inputs->runs.count)
        return error_set(err, "no run called %s; TinyProfiler output goes by its file's name",
                         name);
    *chosen = (struct input){.run = run_list_choose(&inputs->runs, name, err)};
    return chosen->run ? 0 : -1;
}

static struct profile *merge_run(const struct run_files *run, const struct load_options *options,
                                 struct error *err)
{
    struct merge_options merge = {.symbols = symbols_open(run->folder),
                                  .line_costs = options->line_costs};
    int status = 0;
    for (size_t i = 0; status == 0 && i < options->binary_count; i++)
        status = symbols_offer(merge.symbols, options->binaries[i], err);
    struct profile *profile = status == 0 ? profile_merge(run, &merge, err) : NULL;
    if (!profile) {
        symbols_close(merge.symbols);
        return NULL;
    }
    profile->own_symbols = merge.symbols;
    struct error ignored;
    if ((profile->site_count || profile->samples.node_count) && run_is_at_home(run))
        symbols_save(merge.symbols, run->folder, &ignored);
    return profile;
}

struct profile *input_load(struct input input, const struct load_options *options,
                           struct error *err)
{
    if (input.run)
        return merge_run(input.run, options, err);
    struct profile *profile = *input.import;
    *input.import = NULL;
    if (!profile)
        error_set(err, "one TinyProfiler report was asked for twice");
    return profile;
}
