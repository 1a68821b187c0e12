#include "analysis/attach/attach.h"

#include "common/error.h"
#include "common/file.h"
#include "common/process.h"
#include "common/sigsafe/safe_text.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FRAMES = 512, PATIENCE_US = 2000000 };

struct trace {
    Dwarf_Addr addresses[MOST_FRAMES];
    size_t count;
};

/* Unwinding needs only .eh_frame, and the search for debug files is most of other tools' time. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word crc, char **path)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc, (void)path;
    return -1;
}

static int note_frame(Dwfl_Frame *frame, void *context)
{
    struct trace *trace = context;
    Dwarf_Addr address;
    bool exact;
    if (!dwfl_frame_pc(frame, &address, &exact))
        return DWARF_CB_ABORT;
    trace->addresses[trace->count++] = address - !exact;
    return trace->count < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* PTRACE_SEIZE sends no SIGSTOP that could outlive us. Returns the signal that the thread was about
 * to take, or 0; -1 with errno on failure. */
static int stop_thread(pid_t tid)
{
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) < 0 || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0)
        return -1;
    for (useconds_t nap_us = 10; nap_us < PATIENCE_US; nap_us *= 2) {
        int status;
        pid_t changed = waitpid(tid, &status, __WALL | WNOHANG);
        if (changed > 0 && WIFSTOPPED(status))
            return status >> 16 ? 0 : WSTOPSIG(status);
        if (changed != 0) {
            errno = ESRCH;
            return -1;
        }
        usleep(nap_us);
    }
    errno = ETIMEDOUT;
    return -1;
}

static void print_frame(FILE *out, Dwfl *dwfl, Dwarf_Addr address)
{
    Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
    GElf_Addr bias = 0, unused;
    const unsigned char *build_id;
    int size = module && dwfl_module_getelf(module, &bias)
                   ? dwfl_module_build_id(module, &build_id, &unused)
                   : 0;
    fprintf(out, "%" PRIx64 " %s", (uint64_t)(address - bias), size > 0 ? "" : "-");
    for (int i = 0; i < size; i++)
        fprintf(out, "%02x", build_id[i]);
    const char *path =
        module ? dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL) : NULL;
    fprintf(out, " %s\n", path ? path : "-");
}

static int print_thread(FILE *out, Dwfl *dwfl, struct process process, pid_t tid)
{
    struct trace trace = {.count = 0};
    struct utsname node;
    int pending = stop_thread(tid);
    if (pending < 0)
        return -1;
    dwfl_getthread_frames(dwfl, tid, note_frame, &trace);
    ptrace(PTRACE_DETACH, tid, NULL, (void *)(intptr_t)pending);
    uname(&node);
    for (size_t i = 0; i < trace.count; i++) {
        fprintf(out, "frame %d %d %s %d ", process.rank, process.pid, node.nodename, tid);
        print_frame(out, dwfl, trace.addresses[i]);
    }
    return 0;
}

static void explain_refusal(FILE *out, int32_t pid, int cause)
{
    struct error ignored;
    char status[4096], *scope = file_read("/proc/sys/kernel/yama/ptrace_scope", 16, NULL, &ignored);
    safe_read_proc(pid, "status", status, sizeof status);
    const char *tracer = strstr(status, "TracerPid:"), *owner = strstr(status, "\nUid:");
    int64_t tracer_pid = tracer ? safe_number(strchr(tracer, ':') + 1) : 0;

    fprintf(out, "refused process %d ", pid);
    if (!*status || cause == ESRCH)
        fputs("is not running on this node\n", out);
    else if (cause == ETIMEDOUT)
        fputs("does not stop; it is probably held in the kernel by a file system or a device\n",
              out);
    else if (tracer_pid > 0)
        fprintf(out, "is under a debugger already (process %" PRId64 ")\n", tracer_pid);
    else if (owner && geteuid() != 0 && safe_number(strchr(owner, ':') + 1) != geteuid())
        fputs("belongs to another user\n", out);
    else
        fprintf(out,
                "may not be attached to (%s); start the job with profile-ranks, and no attaching "
                "is needed\n",
                safe_number(scope) > 0 ? "this system sets kernel.yama.ptrace_scope"
                                       : strerror(cause));
    free(scope);
}

static void print_other_threads(FILE *out, Dwfl *dwfl, struct process process)
{
    pid_t *threads = process_threads(process.pid);
    for (const pid_t *tid = threads; *tid; tid++)
        if (*tid != process.pid)
            print_thread(out, dwfl, process, *tid);
    free(threads);
}

void attach_print_stacks(FILE *out, struct process process)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debuginfo};
    Dwfl *dwfl = dwfl_begin(&callbacks);
    int cause = dwfl ? dwfl_linux_proc_report(dwfl, process.pid) : ENOMEM;
    if (cause == 0 && (cause = dwfl_report_end(dwfl, NULL, NULL)) == 0)
        cause = dwfl_linux_proc_attach(dwfl, process.pid, true);
    if (cause == 0 && print_thread(out, dwfl, process, process.pid) < 0)
        cause = errno;
    if (cause == 0)
        print_other_threads(out, dwfl, process);
    else
        explain_refusal(out, process.pid, cause > 0 ? cause : ENOEXEC);
    dwfl_end(dwfl);
}
