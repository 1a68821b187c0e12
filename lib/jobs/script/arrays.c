#include "jobs/script/arrays.h"

#include "common/config/config.h"
#include "common/memory.h"
#include "jobs/spec/job.h"
#include "jobs/spec/sbatch.h"
#include "jobs/spec/sweep.h"

#include <inttypes.h>
#include <stdlib.h>

/* The array that gets one more task. */
static struct job_array *array_for(struct job_arrays *arrays, const struct words *options)
{
    char *key = words_join(options, "\n");
    if (!arrays->open)
        arrays->open = config_create(CONFIG_MAP, "", 0);
    const struct config *open = config_child(arrays->open, key);
    struct job_array *array = open ? &arrays->items[strtoul(open->text, NULL, 10)] : NULL;
    if (!array || array->tasks >= arrays->limit) {
        char *position = xasprintf("%zu", arrays->count);
        config_put(arrays->open, key, config_create_scalar(position, "", 0));
        free(position);
        array = APPEND(arrays->items, arrays->count);
        words_add_all(&array->options, options);
    }
    array->tasks++;
    free(key);
    return array;
}

int arrays_add_case(struct job_arrays *arrays, const struct sweep *sweep, const struct job *job,
                    size_t index, struct error *err)
{
    struct allocation allocation = {.tasks = job->tasks, .fewer_nodes = sweep->ranks_vary};
    struct words options = {0};
    int result = sbatch_add_options(job, allocation, &options, err);
    if (result == 0)
        rankset_add(&array_for(arrays, &options)->cases, (int32_t)index);
    words_clear(&options);
    return result;
}

void arrays_close(struct job_arrays *arrays, const struct sweep *sweep)
{
    arrays->chained = sweep->at_once > 0;
    for (struct job_array *array = arrays->items; array < arrays->items + arrays->count; array++) {
        int64_t last = array->tasks - 1;
        if (sweep->at_once)
            words_add(&array->options, "--array=0-%" PRId64 "%%%" PRId64, last, sweep->at_once);
        else
            words_add(&array->options, "--array=0-%" PRId64, last);
    }
}

void arrays_clear(struct job_arrays *arrays)
{
    for (size_t i = 0; i < arrays->count; i++) {
        words_clear(&arrays->items[i].options);
        rankset_clear(&arrays->items[i].cases);
    }
    free(arrays->items);
    config_destroy(arrays->open);
}
