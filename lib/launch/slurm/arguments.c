#include "launch/slurm/arguments.h"

#include "common/memory.h"
#include "common/words.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { HARMLESS = 1, FOLDER = 'D', LEAVE_ALONE = 2 };

static const char SHORT_OPTIONS[] =
    "+A:b:B:c:C:d:D:e:EG:Hi:I::J:k::K::lL:m:M:n:N:o:Op:q:Qr:sS:t:T:uvw:W:x:XZ";

/* An option that is not listed is understood if it has its value behind an `=`. */
static const struct {
    int has_value, meaning;
    const char *names;
} kinds[] = {
    {required_argument, HARMLESS,
     "account acctg-freq bb bbf begin cluster-constraint clusters comment constraint core-spec "
     "cores-per-socket cpu-bind cpu_bind cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot "
     "dependency distribution epilog error exclude export extra extra-node-info gid gpu-bind "
     "gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags het-group hint "
     "input job-name licenses mail-type mail-user mcs-label mem mem-bind mem_bind mem-per-cpu "
     "mem-per-gpu mincpus mpi msg-timeout network nodefile nodelist nodes ntasks ntasks-per-core "
     "ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode output pack-group partition power "
     "prefer priority profile prolog qos relative reservation signal slurmd-debug sockets-per-node "
     "switches task-epilog task-prolog tasks-per-node thread-spec threads threads-per-core time "
     "time-min tmp tres-bind tres-per-task uid wait wckey accel-bind"},
    {optional_argument, HARMLESS,
     "exclusive immediate kill-on-bad-exit nice no-kill oom-kill-step propagate resv-ports x11"},
    {no_argument, HARMLESS,
     "contiguous disable-status exact hold label no-allocate overcommit overlap oversubscribe "
     "preserve-env quiet quit-on-interrupt reboot spread-job unbuffered use-min-nodes verbose "
     "whole"},
    {required_argument, FOLDER, "chdir"},
    /* These copy the program, run it where we may not be installed, or start no ordinary ranks. */
    {optional_argument, LEAVE_ALONE,
     "bcast container container-id container-image container-name external-launcher help jobid "
     "multi-prog pty test-only usage version"},
};

int srun_find_program(int count, char **words, const char **folder)
{
    struct words names = {0};
    struct option *options = NULL;
    size_t option_count = 0;
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        words_split(&names, kinds[k].names, " ");
        while (option_count < names.count) {
            struct option option = {names.items[option_count], kinds[k].has_value, NULL,
                                    kinds[k].meaning};
            *APPEND(options, option_count) = option;
        }
    }
    *APPEND(options, option_count) = (struct option){0};

    bool understood = !getenv("SLURM_BCAST") && !getenv("SLURM_CONTAINER");
    optind = opterr = 0;
    for (int key;
         understood && (key = getopt_long(count, words, SHORT_OPTIONS, options, NULL)) >= 0;) {
        if (key == FOLDER)
            *folder = optarg;
        understood = key == '?' ? !optopt && strchr(words[optind - 1], '=') : key != LEAVE_ALONE;
    }
    free(options);
    words_clear(&names);
    return understood && optind < count ? optind : -1;
}
