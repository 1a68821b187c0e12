/* Each GPU's use and memory, and the findings on GPUs that stand idle. */
#include "analysis/tables/merger.h"

#include "common/memory.h"
#include "common/sort.h"

#include <math.h>
#include <string.h>

/* NVML is read twice a second. A shorter run is mostly CUDA's own start. */
enum { LEAST_READINGS = 10 };
static const double idle_share = 0.15;

struct device_row {
    const char *uuid, *host, *name;
    int32_t number;
    struct rankset ranks; /* that gave it work */
    bool is_visible;      /* to some rank */
    uint64_t readings, peak_bytes, total_bytes;
    double busy; /* a share of the time, by the rank that read it longest */
    double work_s;
};

static void add_rank(struct merger *merger)
{
    VIEW_EACH (merger->view, gpu_device, device) {
        char *uuid = xstrndup(device->uuid, sizeof device->uuid);
        struct device_row *row = *uuid ? merge_row_named(merger, uuid) : NULL;
        free(uuid);
        if (!row)
            continue;
        if (!row->host) {
            row->host = merger->row->host;
            row->name =
                name_index_keep(&merger->profile->texts, view_text(merger->view, device->name));
            row->number = -1;
            row->busy = NAN;
        }
        if (device->number)
            row->number = (int32_t)(device->number - 1);
        if (device->readings > row->readings) {
            row->readings = device->readings;
            row->busy = (double)device->busy_percent / device->readings / 100;
        }
        if (device->work_ns)
            rankset_add(&row->ranks, merger->rank);
        row->is_visible |= device->flags & GPU_VISIBLE;
        row->work_s += (double)device->work_ns * 1e-9;
        row->peak_bytes =
            device->peak_bytes > row->peak_bytes ? device->peak_bytes : row->peak_bytes;
        row->total_bytes = device->total_bytes ? device->total_bytes : row->total_bytes;
    }
}

static int by_place(const void *left, const void *right)
{
    const struct device_row *a = left, *b = right;
    int order = strverscmp(a->host, b->host);
    order = order ? order : SMALLER_FIRST(a->number, b->number);
    return order ? order : strcmp(a->uuid, b->uuid);
}

static void end(struct merger *merger)
{
    SORT((struct device_row *)merger->merged->rows, merger->merged->count, by_place);
}

/* One that is busy with no work of ours is someone else's. */
static bool is_spare(const struct device_row *device)
{
    return !device->ranks.range_count && device->busy < idle_share;
}

struct node {
    const struct device_row *first, *end;
    const struct device_row *crowded; /* with the most ranks */
    int64_t spare;
};

static struct node node_from(const struct device_row *first, const struct device_row *end)
{
    struct node node = {first, first, first, 0};
    for (; node.end < end && node.end->host == first->host; node.end++) {
        node.spare += is_spare(node.end);
        if (rankset_size(&node.end->ranks) > rankset_size(&node.crowded->ranks))
            node.crowded = node.end;
    }
    return node;
}

static void report_sharing(struct profile *profile, const struct node *node, struct rankset ranks,
                           size_t nodes)
{
    const struct device_row *device = node->crowded;
    double could_use = fmin((double)rankset_size(&device->ranks), (double)node->spare + 1);
    char *sharing = rankset_phrase(&device->ranks);
    char *more =
        nodes > 1 ? xasprintf(", and likewise on %zu more node%s", nodes - 1, nodes > 2 ? "s" : "")
                  : xstrdup("");
    profile_add_finding(
        profile,
        (struct finding){"gpu_shared", .ranks = ranks,
                         .stake_s = fmin(device->work_s, profile->working_s) * (1 - 1 / could_use)},
        "Ranks share a GPU: %s all use GPU %d of %s, while %d more stand%s idle%s. Choose the GPU "
        "by "
        "the rank within its node, or give each rank its own, as with srun --gpus-per-task=1.",
        sharing, device->number, device->host, (int)node->spare, node->spare == 1 ? "s" : "", more);
    free(sharing);
    free(more);
}

static bool is_idle(const struct profile *profile, const struct device_row *device)
{
    return device->is_visible && device->readings >= LEAST_READINGS && device->busy < idle_share &&
           device->work_s < idle_share * profile->wall_s.max;
}

static void report_idle(struct profile *profile, const struct device_row *device,
                        struct rankset ranks, size_t count)
{
    char *more =
        count > 1 ? xasprintf(", and %zu more hardly worked either", count - 1) : xstrdup("");
    profile_add_finding(
        profile, (struct finding){"gpu_idle", .ranks = ranks},
        "An idle GPU: GPU %d of %s was busy for %.0f%% of the run%s. %s", device->number,
        device->host, 100 * device->busy, more,
        device->ranks.range_count
            ? "It is waiting for the CPUs: look at where the ranks spend their time, or give the "
              "GPU more work."
            : "No rank was seen to use it; ask for fewer GPUs, or check that the program is built "
              "and set to use them.");
    free(more);
}

static void find_idle(struct profile *profile, const struct merged_table *merged)
{
    struct rankset sharing = {0}, idling = {0};
    struct node shared = {0}, node;
    const struct device_row *rows = merged->rows, *idle = NULL;
    size_t shared_count = 0, idle_count = 0;
    for (size_t next = 0; next < merged->count; next = node.end - rows) {
        node = node_from(rows + next, rows + merged->count);
        bool is_shared = node.spare && rankset_size(&node.crowded->ranks) > 1;
        if (is_shared && shared_count++ == 0)
            shared = node;
        for (const struct device_row *device = node.first; device < node.end; device++)
            if (is_shared && rankset_size(&device->ranks) > 1) {
                rankset_add_all(&sharing, &device->ranks);
            } else if (!is_shared && is_idle(profile, device)) {
                idle = idle_count++ ? idle : device;
                rankset_add_all(&idling, &device->ranks);
            }
    }
    if (shared.first)
        report_sharing(profile, &shared, sharing, shared_count);
    if (idle)
        report_idle(profile, idle, idling, idle_count);
}

static void clear(struct merged_table *merged)
{
    for (size_t i = 0; i < merged->count; i++)
        rankset_clear(&((struct device_row *)merged->rows)[i].ranks);
}

static struct cell bytes_if_known(struct cell_at at)
{
    return ((const struct device_row *)at.row)->total_bytes ? cell_of_field(at) : CELL_IS_UNKNOWN;
}

#define ROW struct device_row
static const struct column columns[] = {
    {"host", "Node", FIELD(ROW, host)},
    {"number", "GPU", FIELD(ROW, number), .width = 4},
    {"name", "Model", FIELD(ROW, name)},
    {"uuid", NULL, FIELD(ROW, uuid), .flags = COLUMN_NAME},
    {"ranks", "Ranks", FIELD(ROW, ranks)},
    {"busy", "Busy", FIELD(ROW, busy), UNIT_SHARE, COLUMN_BAR},
    {"work_s", "Work", FIELD(ROW, work_s), UNIT_SECONDS},
    {"peak_memory_bytes", "Peak memory", FIELD_VIA(ROW, peak_bytes, bytes_if_known), UNIT_BYTES},
    {"memory_bytes", "Of", FIELD_VIA(ROW, total_bytes, bytes_if_known), UNIT_BYTES},
    {0}};

const struct profile_table gpu_devices_table = {
    .key = "gpu_devices",
    .section = "gpu-devices",
    .title = "GPUs",
    .if_empty = "No GPUs were recorded; profile-ranks --gpu records them.",
    .report_lead = "Busy and the memory are for the whole GPU, including other programs that used "
                   "it. Work is for this run only.",
    .columns = columns,
    .row_size = sizeof(struct device_row),
    .add_rank = add_rank,
    .end = end,
    .find = find_idle,
    .clear = clear,
};
