/* Which processes record. A preload reaches every process of a job, and only one is the rank. */
#include "runtime/core/core.h"

#include "common/sigsafe/safe_text.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

RECORDER_EXPORT extern const char rankwise_mpi_loaded __attribute__((weak));

bool core_is_in_charge(void)
{
    return &core_wraps_mpi || !&rankwise_mpi_loaded;
}

void *recorder_pass_on(const char *name)
{
    return core_is_in_charge() ? NULL : dlsym(RTLD_NEXT, name);
}

static bool needs_library(const struct link_map *object, const char *prefix)
{
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
    /* The loader leaves this relative where the dynamic section is read-only. */
    if (names < object->l_addr)
        names += object->l_addr;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strncmp((const char *)(names + entry->d_un.d_val), prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static bool is_linked_with_mpi_or_us(void)
{
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        if (object->l_ld != _DYNAMIC &&
            (needs_library(object, "libmpi") || needs_library(object, "librankwise.") ||
             needs_library(object, "librankwise-mpi")))
            return true;
    return false;
}

static bool is_shell(void)
{
    static const char *const shells[] = {"sh",  "bash",  "dash", "zsh",
                                         "ksh", "ksh93", "csh",  "tcsh"};
    char path[1024] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return false;
    for (size_t i = 0; i < sizeof shells / sizeof *shells; i++)
        if (strcmp(basename(path), shells[i]) == 0)
            return true;
    return false;
}

/* Keeps the programs that this one runs from leaving profiles of their own. */
static void mark_descendants(void)
{
    char bytes[24];
    struct safe_text pid = safe_text_on(bytes, sizeof bytes);
    safe_put_integer(&pid, getpid());
    setenv("RANKWISE_OWNER", pid.bytes, 1);
}

bool core_is_wanted(enum start_reason reason)
{
    if (!core_is_in_charge() || safe_is_on(getenv("RANKWISE_DISABLE")))
        return false;
    if (reason == START_FOR_MPI)
        return true;
    int64_t owner = safe_number(getenv("RANKWISE_OWNER"));
    if (owner >= 0 && owner != getpid())
        return false;
    if (reason == START_FOR_API)
        return true;
    if (is_linked_with_mpi_or_us()) {
        /* Under dlopen, other threads may be reading the environment. */
        char status[4096];
        safe_read_proc(getpid(), "status", status, sizeof status);
        if (strstr(status, "\nThreads:\t1\n"))
            mark_descendants();
        return true;
    }
    return safe_number(getenv("RANKWISE_RANK_PID")) == getpid() && !is_shell();
}
