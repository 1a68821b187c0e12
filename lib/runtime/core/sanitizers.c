/* Living beside a sanitizer, which wraps most of libc. Its wrappers crash on a thread that it has
 * not set up yet, deadlock in a signal handler, and take our memory for uninitialised. Our locks
 * would also hide the program's races. So the runtime's own calls go straight to libc. */
#include "runtime/core/core.h"

#include "runtime/core/imports.h"
#include "runtime/core/symbol.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak));
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static void *libc;

/* gcc's AddressSanitizer refuses to start behind a preloaded library, unless told that it may. */
SYMBOL(const char *, __asan_default_options, void)
{
    return "verify_asan_link_order=0";
}

void *recorder_past_sanitizer(const char *name)
{
    return libc ? dlsym(libc, name) : NULL;
}

/* The sanitizer owns the heap, and has to know of every module. */
static void *choose_libcs(const char *name, const ElfW(Sym) * symbol)
{
    bool is_theirs = strstr(name, "alloc") || strstr(name, "memalign") ||
                     strcmp(name, "free") == 0 || strcmp(name, "dlopen") == 0;
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && !is_theirs ? recorder_past_sanitizer(name)
                                                                    : NULL;
}

/* A sanitizer ends the process with a bare system call. */
static void note_death(void)
{
    recorder_end(RANK_EXITED, 1);
}

void core_bypass_sanitizer(void)
{
    if (!__sanitizer_set_death_callback)
        return;
    /* Before glibc 2.34 the thread functions are in a library of their own, which needs libc. */
    if (!(libc = dlopen(LIBPTHREAD_SO, RTLD_LAZY | RTLD_NOLOAD)))
        libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    uintptr_t base = (uintptr_t)&__ehdr_start;
    imports_redirect(
        &(struct dl_phdr_info){.dlpi_addr = base,
                               .dlpi_phdr = (const ElfW(Phdr) *)(base + __ehdr_start.e_phoff),
                               .dlpi_phnum = __ehdr_start.e_phnum},
        choose_libcs);
    dlerror(); /* the program must not find our failed lookups there */
    __sanitizer_set_death_callback(note_death);
}
