#include "analysis/attach/python.h"

#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

static bool read_memory(void *context, uintptr_t address, void *to, size_t size)
{
    return pread(*(const int *)context, to, size, (off_t)address) == (ssize_t)size;
}

static int find_interpreter(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr start,
                            void *context)
{
    (void)data, (void)start;
    struct remote_python *remote = context;
    uintptr_t version = 0;
    int minor = 0, count = cpython_is_interpreter(path) ? dwfl_module_getsymtab(module) : 0;
    remote->python = (struct cpython){0};
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || symbol.st_shndx == SHN_UNDEF)
            continue;
        if (strcmp(name, "_PyRuntime") == 0) {
            remote->python.runtime = address;
        } else if (strcmp(name, "PyCode_Type") == 0) {
            remote->python.code_type = address;
        } else if (strcmp(name, "Py_Version") == 0) {
            version = address;
        } else if (strcmp(name, "Py_NewRef") == 0) { /* before 3.11, only new functions tell */
            minor = 10;
        } else if (strcmp(name, "PyFrame_GetBack") == 0) {
            minor = minor ? minor : 9;
        } else if (strcmp(name, "_PyEval_EvalFrameDefault") == 0) {
            remote->loop = address;
            remote->loop_end = address + symbol.st_size;
        }
    }
    if (version)
        minor = (int)cpython_field(&remote->reader, version, 2, 1);
    if (!cpython_open(&remote->python, &remote->reader, minor))
        return DWARF_CB_OK;
    remote->module = module;
    return DWARF_CB_ABORT;
}

bool remote_python_open(struct remote_python *remote, Dwfl *dwfl, int32_t pid)
{
    char *path = xasprintf("/proc/%d/mem", pid);
    *remote = (struct remote_python){.reader = {&remote->python, read_memory, &remote->memory},
                                     .memory = open(path, O_RDONLY | O_CLOEXEC)};
    free(path);
    if (remote->memory >= 0)
        dwfl_getmodules(dwfl, find_interpreter, remote, 0);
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
