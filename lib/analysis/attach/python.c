#include "analysis/attach/python.h"

#include "common/memory.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"
#include "rundir/records/records_python.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

static bool read_memory(void *context, uintptr_t address, void *to, size_t size)
{
    return pread(*(const int *)context, to, size, (off_t)address) == (ssize_t)size;
}

static uintptr_t find_symbol(Dwfl_Module *module, const char *wanted, GElf_Sym *symbol)
{
    for (int i = dwfl_module_getsymtab_first_global(module), count = dwfl_module_getsymtab(module);
         i >= 0 && i < count; i++) {
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, symbol, &address, NULL, NULL, NULL);
        if (name && symbol->st_shndx != SHN_UNDEF && strcmp(name, wanted) == 0)
            return address;
    }
    return 0;
}

static uintptr_t find_address(const char *name, void *module)
{
    return find_symbol(module, name, &(GElf_Sym){0});
}

/* Reading every library's symbols would be slow. A program may have the interpreter linked in. */
static bool may_hold_interpreter(const char *path)
{
    return cpython_is_interpreter(path) || (*path == '/' && !strstr(basename(path), ".so"));
}

struct search {
    struct remote_python *remote;
    uintptr_t code_type; /* the program's copy, which a library then uses in place of its own */
};

static int find_interpreter(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr start,
                            void *context)
{
    (void)data, (void)start;
    struct search *search = context;
    struct remote_python *remote = search->remote;
    if (!may_hold_interpreter(path))
        return DWARF_CB_OK;
    if (!search->code_type)
        search->code_type = find_address("PyCode_Type", module);
    GElf_Sym loop;
    if (!search->code_type ||
        !(remote->loop = find_symbol(module, "_PyEval_EvalFrameDefault", &loop)))
        return DWARF_CB_OK;
    remote->loop_end = remote->loop + loop.st_size;
    remote->python = (struct cpython){.runtime = find_address("_PyRuntime", module),
                                      .code_type = search->code_type};
    uint32_t version = cpython_version(&remote->reader, find_address, module);
    if (!cpython_open(&remote->python, &remote->reader, (uint8_t)(version >> 16))) {
        search->code_type = 0;
        return DWARF_CB_OK;
    }
    remote->module = module;
    remote->shares_module = !cpython_is_interpreter(path);
    return DWARF_CB_ABORT;
}

bool remote_python_open(struct remote_python *remote, Dwfl *dwfl, int32_t pid)
{
    char *path = xasprintf("/proc/%d/mem", pid);
    *remote = (struct remote_python){.reader = {&remote->python, read_memory, &remote->memory},
                                     .memory = open(path, O_RDONLY | O_CLOEXEC)};
    free(path);
    if (remote->memory >= 0)
        dwfl_getmodules(dwfl, find_interpreter, &(struct search){.remote = remote}, 0);
    if (!remote->module)
        remote_python_close(remote);
    return remote->module;
}

void remote_python_close(struct remote_python *remote)
{
    if (remote->memory >= 0)
        close(remote->memory);
    remote->memory = -1;
}

static uintptr_t thread_pointer(int32_t tid)
{
#if defined(__x86_64__)
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETREGS, tid, NULL, &registers);
    return registers.fs_base;
#else
    uintptr_t pointer = 0;
    ptrace(PTRACE_GETREGSET, tid, (void *)NT_ARM_TLS, &(struct iovec){&pointer, sizeof pointer});
    return pointer;
#endif
}

struct cpython_cursor remote_python_begin(const struct remote_python *remote, int32_t tid)
{
    enum { LARGEST_PTHREAD = 4096 }; /* it lies at the thread pointer, or on Arm just below */
    uintptr_t pointer = thread_pointer(tid);
    return cpython_begin(
        &remote->reader,
        cpython_find_thread(&remote->reader, pointer - LARGEST_PTHREAD, pointer + 1));
}

bool remote_python_is_loop(const struct remote_python *remote, uintptr_t address)
{
    if (address >= remote->loop && address < remote->loop_end)
        return true;
    const char *name = dwfl_module_addrname(remote->module, address);
    return name && text_starts_with(name, "_PyEval_EvalFrameDefault.");
}

/* The interpreter has a condition variable only for the GIL, and semaphores only for locks. In a
 * stripped libc, sem_wait ends by jumping to a function that has no name. */
const char *remote_python_wait(Dwfl *dwfl, int32_t tid, uintptr_t callee)
{
    char call[32];
    Dwfl_Module *module = dwfl_addrmodule(dwfl, callee);
    const char *path =
        module ? dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL) : NULL;
    if (!path || (fnmatch("*/libc[-.]*", path, 0) != 0 && !strstr(path, "/libpthread")) ||
        !safe_read_proc(tid, "syscall", call, sizeof call) || safe_number(call) != SYS_futex)
        return NULL;
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, callee, &offset, &symbol, NULL, NULL, NULL);
    if (!name || offset >= symbol.st_size || strstr(name, "sem_"))
        return PYTHON_AWAITS_LOCK;
    return strstr(name, "cond_timedwait") ? PYTHON_AWAITS_GIL : NULL;
}
