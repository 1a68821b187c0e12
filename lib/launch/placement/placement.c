#include "launch/placement/placement.h"

#include "common/sigsafe/hash.h"
#include "common/sigsafe/rank_list.h"
#include "common/sigsafe/safe_text.h"
#include "launch/placement/launchers.h"
#include "launch/slurm/step.h"
#include "rundir/folder/run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_ANCESTORS = 32 };
enum { LARGEST_ENVIRONMENT = 3 << 19 }; /* under a huge page, which is slow to clear */

/* Another process's, as /proc has it. With no bytes, it is our own. */
struct environment {
    char *bytes;
    size_t size;
};

static const char *look_up(const void *from, const char *name)
{
    const struct environment *environment = from;
    if (!environment->bytes)
        return getenv(name);
    size_t length = strlen(name);
    const char *end = environment->bytes + environment->size;
    for (const char *entry = environment->bytes; entry < end; entry += strlen(entry) + 1)
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    return NULL;
}

static void release(struct environment *environment)
{
    munmap(environment->bytes, LARGEST_ENVIRONMENT);
}

static bool read_environment(int32_t pid, struct environment *environment)
{
    environment->bytes = mmap(NULL, LARGEST_ENVIRONMENT, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (environment->bytes == MAP_FAILED)
        return false;
    environment->size = safe_read_proc(pid, "environ", environment->bytes, LARGEST_ENVIRONMENT);
    if (!environment->size)
        release(environment);
    return environment->size;
}

static int32_t read_count(const struct environment *environment, const char *name)
{
    int64_t value = safe_number(look_up(environment, name));
    return value < RANK_LIMIT ? (int32_t)value : -1;
}

static bool has_variables_of(const struct environment *environment, enum launcher_kind kind)
{
    return look_up(environment, launchers[kind].mark) &&
           read_count(environment, launchers[kind].rank) >= 0;
}

static uint64_t hash_launch_ids(const struct environment *environment, enum launcher_kind kind)
{
    uint64_t hash = 0;
    for (const char *const *name = launchers[kind].launch_ids; *name; name++) {
        const char *value = look_up(environment, *name);
        if (value)
            hash = hash_text(hash, value);
    }
    return hash;
}

struct kin {
    int32_t parent, group, session;
    bool has_terminal;
};

static struct kin read_kin(int32_t pid)
{
    char stat[160];
    safe_read_proc(pid, "stat", stat, sizeof stat);
    int32_t fields[4] = {0};
    const char *cursor = strrchr(stat, ')');
    cursor = cursor ? strchr(cursor, ' ') : NULL; /* before the state */
    for (size_t i = 0; i < 4 && cursor && (cursor = strchr(cursor + 1, ' ')); i++)
        fields[i] = (int32_t)safe_number(cursor);
    return (struct kin){fields[0], fields[1], fields[2], fields[3] > 0};
}

/* The process that a launcher started, GENERATIONS above the one in question. */
struct task {
    int32_t pid, parent;
    int generations;
};

static bool climb(struct task *task)
{
    if (task->parent <= 1 || task->generations == MOST_ANCESTORS)
        return false;
    *task = (struct task){task->parent, read_kin(task->parent).parent, task->generations + 1};
    return true;
}

static bool has_same_variables(int32_t pid, const struct environment *ours, enum launcher_kind kind)
{
    struct environment theirs;
    if (!read_environment(pid, &theirs))
        return false;
    const struct launcher_habits *habits = &launchers[kind];
    bool same = has_variables_of(&theirs, kind) &&
                read_count(&theirs, habits->rank) == read_count(ours, habits->rank) &&
                read_count(&theirs, habits->ranks) == read_count(ours, habits->ranks) &&
                hash_launch_ids(&theirs, kind) == hash_launch_ids(ours, kind);
    release(&theirs);
    return same;
}

static uint64_t hash_argument(int32_t pid, const char *option)
{
    char arguments[1024];
    size_t length = safe_read_proc(pid, "cmdline", arguments, sizeof arguments);
    const char *found = memmem(arguments, length, option, strlen(option) + 1);
    return found ? hash_text(0, found + strlen(option) + 1) : 0;
}

/* What is known of the nearest Slurm task. Every variable that it holds, and that is not Slurm's,
 * was handed down through srun or sbatch. */
struct slurm_task {
    struct slurm_step step;
    struct task task;
    bool is_seen; /* false where a PID namespace or a daemon hides it, or outside Slurm */
    bool in_step, is_rank;
};

static struct slurm_task find_slurm_task(const struct environment *environment, struct task self)
{
    struct slurm_task found = {.step = slurm_step_read(look_up, environment), .task = self};
    if (!found.step.job)
        return found;
    while (!(found.is_seen = found.task.pid == found.step.task_pid) && climb(&found.task))
        continue;
    found.in_step =
        found.step.step && has_variables_of(environment, LAUNCHER_SLURM) &&
        !(found.is_seen && slurm_task_is_script(&found.step, found.task.pid, found.task.parent));
    /* A shell with job control gives each command that is typed a process group of its own. */
    struct kin kin = read_kin(self.pid);
    bool typed = found.step.has_terminal && kin.has_terminal && kin.group != kin.session;
    found.is_rank = found.in_step && !typed;
    return found;
}

static struct placement place(const struct environment *environment, int32_t pid)
{
    struct task self = {.pid = pid, .parent = read_kin(pid).parent};
    struct slurm_task slurm = find_slurm_task(environment, self);
    enum launcher_kind nearest = slurm.is_rank ? LAUNCHER_SLURM : LAUNCHER_KINDS;
    struct task task = slurm.task;
    if (!slurm.is_seen)
        task.generations = MOST_ANCESTORS + 1;
    for (enum launcher_kind kind = 0; kind < LAUNCHER_KINDS; kind++) {
        /* Slurm's own PMI and PMIx variables are no sign of another launcher. */
        if (kind == LAUNCHER_SLURM || (kind > LAUNCHER_SLURM && slurm.in_step && !slurm.is_seen) ||
            !has_variables_of(environment, kind))
            continue;
        struct task first = self;
        while (has_same_variables(first.parent, environment, kind) && climb(&first))
            continue;
        if (first.generations < task.generations)
            nearest = kind, task = first;
    }

    struct placement placement = {.ranks = 1,
                                  .job = safe_number(slurm.step.job),
                                  .step = slurm.in_step ? safe_number(slurm.step.step) : -1};
    if (nearest == LAUNCHER_KINDS)
        return placement;
    const struct launcher_habits *habits = &launchers[nearest];
    placement.launched = true;
    placement.rank = read_count(environment, habits->rank);
    placement.ranks = read_count(environment, habits->ranks);
    if (placement.ranks <= placement.rank)
        placement.ranks = placement.rank + 1;
    placement.key =
        nearest == LAUNCHER_SLURM ? slurm.step.key : hash_launch_ids(environment, nearest);
    if (!placement.key && habits->daemon_option)
        placement.key = hash_argument(task.parent, habits->daemon_option);
    /* mpirun's daemons may be a step on some nodes and not on others. */
    if (nearest != LAUNCHER_SLURM)
        placement.step = -1;
    return placement;
}

struct placement launcher_placement(void)
{
    return place(&(struct environment){0}, getpid());
}

bool launcher_placement_of(int32_t pid, struct placement *placement)
{
    struct environment environment;
    if (!read_environment(pid, &environment))
        return false;
    *placement = place(&environment, pid);
    release(&environment);
    return true;
}

static const char *number_text(char bytes[static 24], int64_t number)
{
    struct safe_text text = safe_text_on(bytes, 24);
    safe_put_integer(&text, number);
    return number < 0 ? NULL : bytes;
}

int placement_choose_run(const struct placement *placement, const char *program, const char *out,
                         const char *name, struct run *run)
{
    char job[24], step[24], array_task[48];
    struct run_origin origin = {.key = placement->key,
                                .job = number_text(job, placement->job),
                                .step =
                                    number_text(step, placement->launched ? placement->step : -1),
                                .array_task = slurm_step_array_task(array_task),
                                .program = program};
    return run_choose(run, out, name, &origin);
}
