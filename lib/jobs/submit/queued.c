#include "jobs/submit/queued.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "launch/slurm/queue.h"
#include "rundir/status/status.h"

#include <stdlib.h>
#include <string.h>

const char *queued_clusters(const struct config *config)
{
    const struct config *clusters = config_find(config, "slurm.clusters");
    return clusters ? clusters->text : NULL;
}

static const struct config *source_of(const struct config *config, const char *option)
{
    const struct config *slurm = config_find(config, "slurm"), *extra = config_find(slurm, "extra");
    for (size_t i = 0; i < config_length(extra); i++)
        if (config_item(extra, i)->text && strcmp(config_item(extra, i)->text, option) == 0)
            return config_item(extra, i);
    char *name = xstrndup(option + 2, strcspn(option + 2, "="));
    const struct config *node = config_find(slurm, name);
    if (!node && strcmp(name, "ntasks") == 0)
        node = config_find(config, "ranks");
    if (!node && strcmp(name, "cpus-per-task") == 0)
        node = config_find(config, "threads");
    free(name);
    return node;
}

static bool passes_without(const struct words *options, size_t skip)
{
    struct words rest = {0};
    struct error ignored;
    for (size_t i = 0; i < options->count; i++)
        if (i != skip)
            words_add(&rest, "%s", options->items[i]);
    bool passes = slurm_test(&rest, &ignored) == SLURM_ACCEPTS;
    words_clear(&rest);
    return passes;
}

/* Slurm does not say which option it refuses, so find one that the job passes without. Where the
 * job is to run is blamed last, since most requests pass somewhere else. */
static const struct config *find_cause(const struct config *config, const struct words *options)
{
    for (int late = 0; late <= 1; late++)
        for (size_t i = options->count; i-- > 0;) {
            const char *option = options->items[i];
            const struct config *node = source_of(config, option);
            bool place = text_starts_with(option, "--partition") ||
                         text_starts_with(option, "--account") || text_starts_with(option, "--qos");
            if (node && place == late && passes_without(options, i))
                return node;
        }
    return config_find(config, "slurm");
}

int queued_test(const struct config *config, const struct words *options, struct error *err)
{
    enum slurm_answer answer = slurm_test(options, err);
    if (answer != SLURM_REFUSES)
        return answer == SLURM_ACCEPTS ? 0 : -1;
    const struct config *cause = find_cause(config, options);
    return config_error(cause ? cause : config, err, "Slurm refuses the job: %s", err->text);
}

struct config *queued_cases(const struct config *config, const char *folder, bool asking,
                            struct error *err)
{
    struct words lines = {0}, active = {0};
    struct config *queued = NULL;
    record_read_submissions(folder, &lines);
    if (!asking || !lines.count ||
        slurm_active_jobs(queued_clusters(config), true, &active, err) == 0)
        queued = config_create(CONFIG_MAP, folder, 0);
    for (size_t i = 0; queued && i < lines.count; i++) {
        char *name = lines.items[i], *id = strsep(&name, " ");
        if (!name || (asking && !words_has(&active, id)))
            continue;
        id[strcspn(id, "_")] = '\0';
        config_put(queued, name, config_create_scalar(id, folder, 0));
    }
    words_clear(&active);
    words_clear(&lines);
    return queued;
}
