#include "output/usage/run_usage.h"

#include "analysis/profile/profile.h"
#include "analysis/usage/job_list.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"
#include "common/words.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/request.h"
#include "rundir/runs/find.h"

#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>

static const char *const rule_names[] = {
#define DECIDES(name) #name,
#define ADDS(name) NULL,
#include "analysis/verdict/rules.def"
#undef ADDS
#undef DECIDES
};

static char *with_blanks(const char *name)
{
    char *text = xstrdup(name);
    for (char *c = text; (c = strchr(c, '_'));)
        *c = ' ';
    return text;
}

/* From our own names alone, since it goes to the site. */
static char *name_cause(const struct verdict *verdict)
{
    if (verdict->outcome == OUTCOME_OK || verdict->outcome == OUTCOME_RUNNING)
        return xstrdup("");
    for (size_t i = 0; i < verdict->failure_finding_count; i++) {
        const char *kind = verdict->findings[i].kind;
        if (strstr(kind, "memory") || text_starts_with(kind, "mpi_"))
            return with_blanks(kind);
    }
    if (verdict->outcome == OUTCOME_HUNG)
        return xstrdup("hang");
    if (verdict->rulings[RULE_job_cause].holds && !verdict->profile)
        return xstrdup("setup");
    const struct rank_row *first =
        verdict->profile ? profile_rank(verdict->profile, verdict->first_rank) : NULL;
    if (verdict->rulings[RULE_rank_failed].holds && first && first->state == RANK_SIGNALLED)
        return xstrdup(signal_name(first->status).text);
    if (verdict->rulings[RULE_rank_failed].holds && first && first->state == RANK_EXITED)
        return xasprintf("exit status %d", first->status);
    for (size_t i = 0; i < COUNT_OF(rule_names); i++)
        if (rule_names[i] && verdict->rulings[i].holds)
            return with_blanks(rule_names[i]);
    return xstrdup("");
}

static double fullest_node_bytes(const struct profile *profile)
{
    struct pair_index hosts = {0};
    double *bytes = xcalloc(profile->rank_count + 1, sizeof *bytes), most = NAN;
    for (const struct rank_row *row = profile->rank_rows;
         row < profile->rank_rows + profile->rank_count; row++)
        most = fmax(most, bytes[pair_index_add(&hosts, (uintptr_t)row->host, 0)] +=
                          (double)row->peak_memory_bytes);
    pair_index_clear(&hosts);
    free(bytes);
    return most;
}

static void take_profile(struct usage *usage, const struct profile *profile)
{
    usage->command = profile->command ? profile->command : "";
    usage->wall_s = profile->wall_s.max;
    usage->cores = fmax(profile->ranks, profile->cpu_s.sum / profile->wall_s.max);
    usage->node_memory_bytes = fullest_node_bytes(profile);
}

/* Only the job itself can ask, so a later collection keeps what the first one learnt. */
static void take_request(struct usage *usage, const struct found_run *run)
{
    if (!*run->job || strtoll(run->job, NULL, 10) != slurm_job_number())
        return;
    struct slurm_request request = slurm_ask_request();
    if (!request.cpus)
        return;
    usage->job_cpus = request.cpus;
    usage->job_nodes = request.nodes;
    usage->job_elapsed_s = request.elapsed_s;
    usage->job_time_limit_s = request.time_limit_s ? request.time_limit_s : NAN;
    usage->job_memory_bytes = request.memory_bytes ? request.memory_bytes : NAN;
    usage->memory_is_per_cpu = request.memory_is_per_cpu;
}

static int read_usage(const char *folder, struct usage *usage)
{
    struct error ignored;
    char *path = xasprintf("%s/" RUNFILE_USAGE, folder);
    *usage = usage_unknown();
    int result = usage_read(AT_FDCWD, path, usage, &ignored);
    free(path);
    return result;
}

static int write_both(struct usage *usage, const char *folder, struct error *err)
{
    const char *site = getenv("RANKWISE_SITE_DIR");
    bool sends = site && *site;
    char *name = sends && !*usage->site_file ? usage_new_site_file() : NULL;
    if (name)
        usage->site_file = name;
    int result = usage_write(folder, usage, err);
    struct error trouble;
    if (result == 0 && sends && usage_send_to_site(site, usage, &trouble) < 0)
        warnx("the summary could not be sent to the site's folder: %s", trouble.text);
    free(name);
    return result;
}

int run_usage_save(const struct verdict *verdict, const json_t *summary, struct error *err)
{
    struct usage usage;
    struct found_runs runs = {0};
    read_usage(verdict->folder, &usage);
    const char *program = json_string_value(json_object_get(summary, "program"));
    const json_t *efficiency = json_object_get(json_object_get(summary, "efficiency"), "parallel");
    usage.program = program ? program : "";
    if (runs_find(&runs, verdict->folder, err) == 0 && runs.count == 1) {
        const struct found_run *run = runs.items;
        usage.job = *run->array_task ? run->array_task : run->job;
        usage.program = *usage.program ? usage.program : run->program;
        usage.started_unix_s = (double)run->started_unix_ns / 1e9;
        take_request(&usage, run);
    }
    char *cause = name_cause(verdict);
    usage.cause = cause;
    usage.run = verdict->run;
    usage.outcome = outcome_name(verdict->outcome);
    usage.text = verdict->text;
    usage.ranks = verdict->ranks;
    usage.efficiency = json_is_number(efficiency) ? json_number_value(efficiency) : NAN;
    if (verdict->profile)
        take_profile(&usage, verdict->profile);
    int result = write_both(&usage, verdict->folder, err);
    free(cause);
    free(usage.bytes);
    runs_clear(&runs);
    return result;
}

/* Its other steps lie beside it, under names that begin alike. */
static void add_steps(struct job_list *list, const char *folder, const struct usage *own)
{
    enum { MOST_STEPS = 1000 };
    struct words names = {0};
    char *out = xasprintf("%s/..", folder),
         *pattern = xasprintf("job%.*s-*", (int)strcspn(own->run + 3, "-"), own->run + 3);
    file_list(&names, out, pattern);
    for (size_t i = 0; i < names.count && names.count <= MOST_STEPS; i++) {
        struct usage step;
        char *path = strchr(names.items[i], '.') ? NULL : xasprintf("%s/%s", out, names.items[i]);
        if (path && read_usage(path, &step) == 0) {
            if (strcmp(step.job, own->job) == 0)
                job_list_add(list, &step, NULL);
            free(step.bytes);
        }
        free(path);
    }
    words_clear(&names);
    free(pattern);
    free(out);
}

static void advise_time(const struct job_row *job, struct words *uses, struct words *lines)
{
    const double LEAST_SPARE_S = 1800, STEP_S = 300;
    long minutes = lround(ceil(2 * job->elapsed_s / STEP_S + 1e-9) * STEP_S / 60);
    if (!(job->elapsed_s < job->time_limit_s / 4 &&
          job->time_limit_s - job->elapsed_s > LEAST_SPARE_S))
        return;
    words_add(uses, "%s of its %s", text_seconds(job->elapsed_s).text,
              text_seconds(job->time_limit_s).text);
    words_add(lines, "`#SBATCH --time=%ld:%02ld:00`", minutes / 60, minutes % 60);
}

static void advise_memory(const struct job_row *job, struct words *uses, struct words *lines)
{
    const double MIB = 1 << 20, LEAST_SPARE = 2048 * MIB, FOR_THE_SYSTEM = 256 * MIB,
                 STEP_MIB = 100;
    if (!(job->memory_bytes < job->memory_asked_bytes / 4 &&
          job->memory_asked_bytes - job->memory_bytes > LEAST_SPARE))
        return;
    double shares = job->memory_is_per_cpu ? job->cpus / job->nodes : 1;
    double mib =
        ceil((1.5 * job->memory_bytes + FOR_THE_SYSTEM) / shares / MIB / STEP_MIB) * STEP_MIB;
    words_add(uses, "%s of its %s a node", text_bytes(job->memory_bytes).text,
              text_bytes(job->memory_asked_bytes).text);
    words_add(lines, "`#SBATCH --mem%s=%.0fM`", job->memory_is_per_cpu ? "-per-cpu" : "", mib);
}

char *run_usage_advise(const char *folder)
{
    struct usage own;
    struct job_list list = {0};
    struct words uses = {0}, lines = {0};
    if (read_usage(folder, &own) < 0)
        return NULL;
    if (!isnan(own.job_cpus) && text_starts_with(own.run, "job"))
        add_steps(&list, folder, &own);
    else if (!isnan(own.job_cpus))
        job_list_add(&list, &own, NULL);
    job_list_finish(&list);
    if (list.count == 1 && strcmp(list.rows->outcome, "ok") == 0) {
        advise_time(list.rows, &uses, &lines);
        advise_memory(list.rows, &uses, &lines);
    }
    char *used = words_join(&uses, ", and "), *change = words_join(&lines, " and ");
    char *advice = lines.count
                       ? xasprintf("So far the job has used %s. Unless a later step needs more, %s "
                                   "would be enough, and the job would start sooner.",
                                   used, change)
                       : NULL;
    free(used);
    free(change);
    words_clear(&uses);
    words_clear(&lines);
    job_list_clear(&list);
    free(own.bytes);
    return advice;
}
