#include "launch/adopt/rewrite.h"

#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "common/words.h"
#include "launch/placement/launchers.h"
#include "launch/slurm/arguments.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The options of Open MPI's mpirun and of Hydra, Intel's included, by how many values follow. Both
 * take one dash or two. Those that the two read differently, or that name the programs in a file or
 * on another path, are left out. */
static const char *const mpirun_options[] = {
    " allow-run-as-root bycore bynode byslot bind-to-core bind-to-none bind-to-socket bysocket "
    "continuous debug-daemons disable-auto-cleanup disable-recovery disable-x display-allocation "
    "display-devel-map display-map enable-recovery enable-x envall envnone genvall genvnone l "
    "leave-session-attached merge-stderr-to-stdout nolocal no-oversubscribe nooversubscribe "
    "noprefix "
    "ordered-output oversubscribe pernode prepend-rank print-all-exitcodes print-rank-map q quiet "
    "report-bindings report-state-on-timeout get-stack-traces rr tag-output timestamp-output "
    "use-hwthread-cpus v verbose xml ",
    " am bind-to binding bootstrap bootstrap-exec c cpu-list cpu-set cpus-per-proc cpus-per-rank "
    "default-hostfile demux display envlist errfile-pattern f genvlist grr H host hostfile hosts "
    "iface launcher launcher-exec localhost machine machinefile map-by membind n N np npernode "
    "npersocket outfile-pattern output output-filename perhost ppn prefix prepend-pattern rank-by "
    "rankfile rf rmk runtime-options s stdin timeout tune usize wd wdir with-ft x ",
    " env genv gmca gomca gpmixmca mca omca pmixmca prtemca ",
};

/* -1 if OPTION, which has lost its dashes, is not known. */
static int count_values(const char *option, const char *next)
{
    if (isdigit((unsigned char)*option))
        return 0;
    char *word = xasprintf(" %.*s ", (int)strcspn(option, "="), option);
    int values = COUNT_OF(mpirun_options) - 1;
    while (values >= 0 && !strstr(mpirun_options[values], word))
        values--;
    free(word);
    if (values == 1 && strchr(option, '='))
        return 0;
    return values == 2 && text_ends_with(option, "env") && next && strchr(next, '=') ? 1 : values;
}

static int mpirun_find_program(int count, char **words, const char **folder)
{
    int at = 1;
    while (at < count && *words[at] == '-') {
        const char *option = words[at] + strspn(words[at], "-");
        const char *next = at + 1 < count ? words[at + 1] : NULL;
        int values = count_values(option, next);
        if (values < 0)
            return -1;
        if (text_starts_with(option, "wd"))
            *folder = values ? next : strchr(option, '=') + 1;
        at += 1 + values;
    }
    return at < count ? at : -1;
}

/* That it exists also shows that the options were read rightly. */
static bool is_program(const char *name, const char *folder)
{
    char *there = xasprintf("%s/%s", folder ? folder : ".", name);
    bool exists = (*name != '/' && process_can_find(there)) ||
                  ((*name == '/' || !strchr(name, '/')) && process_can_find(name));
    free(there);
    return exists && *name != '-';
}

/* mpirun starts its own daemons with srun. */
static bool is_ours_to_wrap(const char *name)
{
    static const char *const others[] = {
        "profile-ranks", "debug-ranks",        "orted",    "prted", "hydra_pmi_proxy",
        "pmi_proxy",     "hydra_bstrap_proxy", "mpispawn", "flux",  NULL};
    return !text_is_among(basename(name), others) &&
           launcher_kind_by_name(basename(name)) == LAUNCHER_KINDS;
}

bool adopt_rewrite(struct words *command, char **argv, const struct words *wrapper)
{
    bool is_srun = launcher_kind_by_name(basename(argv[0])) == LAUNCHER_SLURM;
    const char *folder = NULL;
    for (char **part = argv; *part;) {
        int count = 1;
        while (part[count] && strcmp(part[count], ":") != 0)
            count++;
        int program = (is_srun ? srun_find_program : mpirun_find_program)(count, part, &folder);
        if (program < 0 || !is_program(part[program], folder))
            return false;
        for (int i = 0; i < count; i++) {
            if (i >= program && !is_ours_to_wrap(part[i]))
                return false;
            if (i == program)
                words_add_all(command, wrapper);
            words_append(command, part[i], NULL);
        }
        part += count;
    }
    return true;
}
