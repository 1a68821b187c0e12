#include "launch/slurm/request.h"

#include "common/process.h"
#include "common/text.h"
#include "launch/slurm/options.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* From "cpu=3,mem=2700M,node=2". */
static double resource(const char *list, const char *name)
{
    static const char UNITS[] = "KMGTP";
    for (const char *item = list; item; item = (item = strchr(item, ',')) ? item + 1 : NULL) {
        if (text_starts_with(item, name)) {
            char *unit;
            double amount = strtod(item + strlen(name), &unit);
            const char *power = *unit ? strchr(UNITS, *unit) : NULL;
            return power ? amount * pow(1024, (double)(power - UNITS + 1)) : amount;
        }
    }
    return 0;
}

struct slurm_request slurm_ask_request(void)
{
    enum { TIMEOUT_S = 3 };
    struct slurm_request request = {.memory_is_per_cpu = getenv("SLURM_MEM_PER_CPU")};
    char *job = getenv("SLURM_JOB_ID");
    char *argv[] = {
        "squeue", "--noheader", "--states=all",
        "--jobs", job,          "--Format=JobID:32,TimeLimit:32,TimeUsed:32,tres-alloc:500",
        NULL};
    char *answer = job ? process_output(argv, TIMEOUT_S) : NULL, *cursor = answer;
    /* An array's number lists its other tasks too. */
    for (char *line; answer && (line = text_next_line(&cursor));) {
        char id[33], limit[33], used[33], resources[501];
        if (sscanf(line, "%32s %32s %32s %500s", id, limit, used, resources) != 4 ||
            strcmp(id, job) != 0)
            continue;
        request.time_limit_s = (double)MAX(0, slurm_parse_time(limit));
        request.elapsed_s = (double)MAX(0, slurm_parse_time(used));
        request.cpus = resource(resources, "cpu=");
        request.nodes = resource(resources, "node=");
        request.memory_bytes = resource(resources, "mem=");
    }
    free(answer);
    return request;
}
