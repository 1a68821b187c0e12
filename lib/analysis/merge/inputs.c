#include "analysis/merge/inputs.h"

#include "analysis/merge/merge.h"
#include "analysis/profile/tinyprofiler_import.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/folder/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const size_t longest_log = (size_t)1 << 30;

/* Ranks that append to one log over NFS can leave runs of NULs in it. A pipe is read only once. */
static char *read_log(const char *path, bool is_pipe, struct error *err)
{
    errno = 0;
    char *text = is_pipe ? NULL : file_read_text(path, longest_log, err);
    size_t size = 0;
    if (!text && errno != EFBIG && (text = file_read(path, longest_log, &size, err)))
        for (char *c = text; (c = memchr(c, '\0', text + size - c));)
            *c = '\n';
    return text;
}

static int import(struct inputs *inputs, const char *path, bool is_pipe, struct error *err)
{
    char *text = read_log(path, is_pipe, err);
    if (!text)
        return -1;
    struct profile *profile = NULL;
    if (tiny_is_in(text))
        profile = tiny_parse(text, path, err);
    else
        error_set(err, "%s: not a Rankwise profile, and no TinyProfiler report is in it", path);
    free(text);
    if (profile)
        *APPEND(inputs->imports, inputs->import_count) = profile;
    return profile ? 0 : -1;
}

static int add_path(struct inputs *inputs, const char *path, struct error *err)
{
    /* Saved ranks are opened twice, which a pipe cannot be. */
    struct stat info;
    if (!text_ends_with(path, RUNFILE_PROFILE) && stat(path, &info) == 0 && S_ISFIFO(info.st_mode))
        return import(inputs, path, true, err);
    if (run_list_gather(&inputs->runs, path, err) == 0)
        return 0;
    bool is_foreign = errno == ENOEXEC && stat(path, &info) == 0 && S_ISREG(info.st_mode);
    return is_foreign ? import(inputs, path, false, err) : -1;
}

int inputs_add(struct inputs *inputs, char *const *paths, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (add_path(inputs, paths[i], err) < 0)
            return -1;
    run_list_sort(&inputs->runs);
    return 0;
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
    for (size_t i = inputs->import_count; i-- > 0;)
        if (name ? strcmp(inputs->imports[i]->run, name) == 0 : !inputs->runs.count) {
            *chosen = (struct input){.import = &inputs->imports[i]};
            return 0;
        }
    if (name && !inputs->runs.count)
        return error_set(err,
                         "there is no run called %s; a run read from TinyProfiler output has the "
                         "name of its file",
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
    if ((profile->site_count || profile->samples.tree_count) && run_is_at_home(run))
        symbols_save(merge.symbols, run->folder, &ignored);
    return profile;
}

struct profile *inputs_load(struct input input, const struct load_options *options,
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
