#include "analysis/attach/attach.h"

#include "analysis/attach/modules.h"
#include "analysis/attach/python.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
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

/* The lines that the next call of the interpreter's loop runs, or with TO_THE_END all the rest. */
static void print_python(FILE *out, const char *start, const struct remote_python *python,
                         struct cpython_cursor *cursor, bool to_the_end)
{
    struct cpython_frame frame = {0};
    struct cpython_line line;
    while ((to_the_end || !frame.ends_run) && cursor->steps < MOST_FRAMES &&
           cpython_next(&python->reader, cursor, &frame))
        if (cpython_describe(&python->reader, &frame, &line))
            fprintf(out, "%s%x =%.*s %.*s\n", start, line.line, (int)strcspn(line.function, " \n"),
                    line.function, (int)strcspn(line.file, "\n"), line.file);
}

/* Where it shares a file with the program's own code, only its loop is surely the interpreter's. */
static bool is_interpreters(Dwfl *dwfl, const struct remote_python *python, Dwarf_Addr address)
{
    return dwfl_addrmodule(dwfl, address) == python->module &&
           (!python->shares_module || remote_python_is_loop(python, address));
}

static void print_trace(FILE *out, const char *start, Dwfl *dwfl, const struct trace *trace,
                        const struct remote_python *python, pid_t tid)
{
    struct cpython_cursor cursor = {0};
    if (python->module)
        cursor = remote_python_begin(python, tid);
    size_t end = cursor.frame ? trace->count : 0; /* of the interpreter's frames, if hidden */
    while (end && !is_interpreters(dwfl, python, trace->addresses[end - 1]))
        end--;
    bool has_begun = false;
    for (size_t i = 0; i < trace->count; i++) {
        Dwarf_Addr address = trace->addresses[i];
        if (i >= end || !is_interpreters(dwfl, python, address)) {
            fputs(start, out);
            print_frame(out, dwfl, address);
            continue;
        }
        const char *wait = i && !has_begun && !python->shares_module
                               ? remote_python_wait(dwfl, tid, trace->addresses[i - 1])
                               : NULL;
        has_begun = true;
        if (wait)
            fprintf(out, "%s0 = %s\n", start, wait);
        if (i + 1 == end || remote_python_is_loop(python, address))
            print_python(out, start, python, &cursor, i + 1 == end);
    }
}

static int print_thread(FILE *out, Dwfl *dwfl, const struct remote_python *python,
                        struct process process, pid_t tid)
{
    struct trace trace = {.count = 0};
    struct utsname node;
    uname(&node);
    int pending = stop_thread(tid);
    if (pending < 0)
        return -1;
    /* OUT may be slow, and must not keep the thread stopped. */
    char *start = xasprintf("frame %d %d %s %d ", process.rank, process.pid, node.nodename, tid);
    char *text;
    size_t size;
    FILE *lines = open_memstream(&text, &size);
    dwfl_getthread_frames(dwfl, tid, note_frame, &trace);
    print_trace(lines, start, dwfl, &trace, python, tid);
    ptrace(PTRACE_DETACH, tid, NULL, (void *)(intptr_t)pending);
    fclose(lines);
    fputs(text, out);
    free(text);
    free(start);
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
        fputs("did not stop; it is probably blocked in the kernel, waiting for a file system or a "
              "device\n",
              out);
    else if (tracer_pid > 0)
        fprintf(out, "is under a debugger already (process %" PRId64 ")\n", tracer_pid);
    else if (owner && geteuid() != 0 && safe_number(strchr(owner, ':') + 1) != geteuid())
        fputs("belongs to another user\n", out);
    else
        fprintf(out,
                "cannot be attached to (%s); if you start the job with profile-ranks, no attaching "
                "is needed\n",
                safe_number(scope) > 0 ? "this system sets kernel.yama.ptrace_scope"
                                       : strerror(cause));
    free(scope);
}

static void print_other_threads(FILE *out, Dwfl *dwfl, const struct remote_python *python,
                                struct process process)
{
    pid_t *threads = process_threads(process.pid);
    for (const pid_t *tid = threads; *tid; tid++)
        if (*tid != process.pid)
            print_thread(out, dwfl, python, process, *tid);
    free(threads);
}

void attach_print_stacks(FILE *out, struct process process)
{
    Dwfl *dwfl = dwfl_begin(&modules_of_process);
    int cause = dwfl ? dwfl_linux_proc_report(dwfl, process.pid) : ENOMEM;
    if (cause == 0 && (cause = dwfl_report_end(dwfl, NULL, NULL)) == 0)
        cause = dwfl_linux_proc_attach(dwfl, process.pid, true);
    struct remote_python python = {.memory = -1};
    if (cause == 0)
        remote_python_open(&python, dwfl, process.pid);
    if (cause == 0 && print_thread(out, dwfl, &python, process, process.pid) < 0)
        cause = errno;
    if (cause == 0)
        print_other_threads(out, dwfl, &python, process);
    else
        explain_refusal(out, process.pid, cause > 0 ? cause : ENOEXEC);
    remote_python_close(&python);
    dwfl_end(dwfl);
}
