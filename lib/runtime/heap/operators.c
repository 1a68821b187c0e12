#include "runtime/core/imports.h"
#include "runtime/heap/count.h"
#include "runtime/heap/redirect.h"

#include <dlfcn.h>
#include <string.h>

/* Every form takes a size or a block, and then up to two words that are only passed on. */
#define EACH_FORM(NEW, DELETE)                                                                     \
    NEW(_Znwm)                                                                                     \
    NEW(_Znam)                                                                                     \
    NEW(_ZnwmSt11align_val_t)                                                                      \
    NEW(_ZnamSt11align_val_t)                                                                      \
    NEW(_ZnwmRKSt9nothrow_t)                                                                       \
    NEW(_ZnamRKSt9nothrow_t)                                                                       \
    DELETE(_ZdlPv)                                                                                 \
    DELETE(_ZdaPv)                                                                                 \
    DELETE(_ZdlPvm)                                                                                \
    DELETE(_ZdaPvm)                                                                                \
    DELETE(_ZdlPvSt11align_val_t)                                                                  \
    DELETE(_ZdaPvSt11align_val_t)                                                                  \
    DELETE(_ZdlPvmSt11align_val_t)                                                                 \
    DELETE(_ZdaPvmSt11align_val_t)

/* An exception may pass through this. */
#define DEFINE_NEW(name)                                                                           \
    static void *(*real##name)(size_t, uintptr_t, uintptr_t);                                      \
    static void *counted##name(size_t size, uintptr_t second, uintptr_t third)                     \
    {                                                                                              \
        void *memory = real##name(size, second, third);                                            \
        return memory && count_down(size, CALLER) ? memory : count_new(memory, size, CALLER, 0);   \
    }

#define DEFINE_DELETE(name)                                                                        \
    static void (*real##name)(void *, uintptr_t, uintptr_t);                                       \
    static void counted##name(void *memory, uintptr_t second, uintptr_t third)                     \
    {                                                                                              \
        if (UNLIKELY(blocks_may_have(memory)))                                                     \
            count_forget(memory, &(struct block){0});                                              \
        real##name(memory, second, third);                                                         \
    }

EACH_FORM(DEFINE_NEW, DEFINE_DELETE)

static const struct form {
    const char *name;
    void *real, *counted; /* `real` is the address of a pointer to a function */
} forms[] = {
#define ROW(name) {#name, (void *)&real##name, (void *)counted##name},
    EACH_FORM(ROW, ROW)};

static void *choose(const char *name, const ElfW(Sym) * symbol)
{
    if (symbol->st_value || name[0] != '_' || name[1] != 'Z' || (name[2] != 'n' && name[2] != 'd'))
        return NULL;
    for (const struct form *form = forms; form < forms + sizeof forms / sizeof *forms; form++)
        if (strcmp(name, form->name) == 0 && *(void **)form->real)
            return form->counted;
    return NULL;
}

static int redirect(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    imports_redirect_foreign(module, choose);
    return 0;
}

static const void *module_of(const void *function)
{
    Dl_info info;
    return function && dladdr(function, &info) ? info.dli_fbase : NULL;
}

bool redirect_operators(void)
{
    /* dladdr reads every symbol, so glibc's allocator is told in a quicker way first. */
    void *allocate = dlsym(RTLD_NEXT, "malloc");
    extern char __libc_malloc[];
    bool is_glibcs = allocate == (void *)__libc_malloc && !dlsym(RTLD_NEXT, "tc_malloc");
    const void *allocator = is_glibcs ? NULL : module_of(allocate);
    bool any = false;
    for (const struct form *form = forms; allocator && form < forms + sizeof forms / sizeof *forms;
         form++) {
        void *real = dlsym(RTLD_DEFAULT, form->name);
        if (module_of(real) == allocator) {
            *(void **)form->real = real;
            any = true;
        }
    }
    dlerror(); /* the program must not find our failed lookups there */
    if (any)
        dl_iterate_phdr(redirect, NULL);
    return any;
}
