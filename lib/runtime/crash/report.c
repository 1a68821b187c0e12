#include "runtime/crash/report.h"
#include "runtime/crash/crash.h"

#include "rundir/folder/access.h"
#include "rundir/folder/files.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/view.h"
#include "runtime/core/signals.h"
#include "runtime/crash/dispositions.h"
#include "runtime/python/lines.h"
#include "runtime/unwind/folding.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

bool report_is_off;

/* The thread that moves `writer` from 0 has the use of the rest. */
static int32_t writer;
static bool written;
static int64_t written_for_ns;
static char path_bytes[PATH_MAX];
static const struct cause *reported;
static char phrase_bytes[128];
static struct folding folding;
static bool rooted;
static struct {
    int fd; /* -1 for stderr */
    int error;
    size_t length;
    char bytes[8192];
} out;

static void flush(void)
{
    if (out.fd < 0)
        recorder_write_stderr(out.bytes, out.length);
    else if (!out.error && signals_write(out.fd, out.bytes, out.length) < 0)
        out.error = errno;
    out.length = 0;
}

static void put(const char *text)
{
    for (; *text; text++) {
        if (out.length == sizeof out.bytes)
            flush();
        out.bytes[out.length++] = *text;
    }
}

static void put_escaped(const char *text)
{
    enum { LONGEST = 16384 };
    for (size_t i = 0; text[i] && i < LONGEST && !(text[i] == '\n' && !text[i + 1]); i++)
        put(text[i] == '\n' ? "\\n" : text[i] == '\\' ? "\\\\" : (char[]){text[i], '\0'});
}

static void put_digits(const char *before, uint64_t value, unsigned base, unsigned width)
{
    char bytes[24];
    struct safe_text digits = safe_text_on(bytes, sizeof bytes);
    safe_put_digits(&digits, value, base, width);
    put(before);
    put(digits.bytes);
}

static void put_field(const char *key, const char *value)
{
    if (!value)
        return;
    put(key);
    put(": ");
    put_escaped(value);
    put("\n");
}

static void put_number(const char *key, int64_t value)
{
    char bytes[24];
    struct safe_text text = safe_text_on(bytes, sizeof bytes);
    safe_put_integer(&text, value);
    put_field(key, text.bytes);
}

static int64_t thread_number(const struct cause *cause)
{
    if (cause->tid == recorder_segment->rank.pid)
        return 0;
    return cause->thread && cause->thread->id > 1 ? (int64_t)cause->thread->id - 1 : cause->tid;
}

uintptr_t crash_fault_address;

static void put_cause(const struct cause *cause, const char *phrase)
{
    put_field("cause", phrase);
    put_field("kind", cause_kind_name(cause->kind));
    put_number(cause->signal ? "signal" : "code", cause->signal ? cause->signal : cause->code);
    if (cause_has_address(cause)) {
        crash_fault_address = (uintptr_t)cause->info.si_addr;
        put_digits("address: 0x", crash_fault_address, 16, 1);
        put("\n");
        put_field("access", cause_access_name(cause->access));
    }
    put_field("exception", cause->exception);
    put_field("message", cause->message);
}

static void put_place(const struct cause *cause)
{
    struct view view;
    view_segment(&view, recorder_segment);
    put_number("rank", view.rank.rank);
    put_number("ranks", view.rank.ranks);
    put_number("thread", thread_number(cause));
    put_field("host", view.rank.host);
    put_number("pid", view.rank.pid);
    put_field("program", view_text(&view, view.rank.program));
    put_number("time_ns", cause->unix_ns);
    for (const struct zone_record *zone = NULL;
         cause->thread && (zone = view_next_open_zone(&view, cause->thread->id, zone));)
        put_field("zone", view_text(&view, zone->name));
    put_field("mpi", cause->mpi_call ? mpi_call_info(cause->mpi_call)->name : NULL);
}

static bool fold_frame(const struct frame *frame, void *context)
{
    enum { DEEPEST = 1 << 26 };
    bool *shown_anyway = context;
    if (*shown_anyway || !frame_is_ours(frame))
        folding_add(&folding, frame->address, frame->module);
    *shown_anyway = false;
    return folding.depth < DEEPEST;
}

static void collect_frames(const struct cause *cause)
{
    bool faulted_here = cause->kind == CAUSE_SIGNAL && cause->info.si_code > 0;
    memset(&folding, 0, sizeof folding);
    rooted = cause_unwind(cause, fold_frame, &faulted_here);
    folding_finish(&folding);
}

static void put_python_line(const struct python_line_record *line)
{
    put("python: ");
    put_escaped(python_text(line->function));
    if (line->file) {
        put(" at ");
        put_escaped(python_text(line->file));
        put_digits(":", (uint64_t)line->line, 10, 1);
    }
    put("\n");
}

static void put_frames(void)
{
    uint64_t depth = 0;
    for (const struct folded_frame *frame = folding.frames; frame < folding.frames + folding.count;
         frame++) {
        if (frame->depth != depth)
            put_number("omitted", (int64_t)(frame->depth - depth));
        put_digits("#", frame->depth, 10, 1);
        put(" ");
        put_escaped(frame->module ? frame->module->path : "");
        put_digits(frame->module ? "+0x" : "0x",
                   frame->address - (frame->module ? frame->module->bias : 0), 16, 1);
        put("\n");
        if (frame->module == &python_module)
            put_python_line(python_line_find(frame->address));
        if (frame->period) {
            put_digits("repeat: last ", frame->period, 10, 1);
            put_digits(" frames, ", frame->repeats, 10, 1);
            put(" more times\n");
        }
        depth = frame->depth + 1 + frame->period * frame->repeats;
    }
    put_field("cut", rooted ? NULL : "the stack cannot be followed further");
}

static void put_modules(void)
{
    for (uint32_t i = 0; i < folding.count; i++) {
        const struct module *module = folding.frames[i].module;
        uint32_t first = 0;
        while (folding.frames[first].module != module)
            first++;
        if (!module || first < i)
            continue;
        put(module->build_id ? "module: " : "module: -");
        for (uint32_t byte = 0; module->build_id && byte < module->build_id_size; byte++)
            put_digits("", module->build_id[byte], 16, 2);
        put(" ");
        put_escaped(module->path);
        put("\n");
    }
}

static struct safe_text path_in(const char *folder, const char *name)
{
    struct safe_text path = safe_text_on(path_bytes, sizeof path_bytes);
    safe_join(&path, folder, "/", name, NULL);
    return path;
}

/* Launchers end a failed job's other ranks by signal. Those stacks are in the profile. */
static bool is_launchers_cleanup(const struct cause *cause, const char *folder)
{
    if (cause->signal != SIGTERM && cause->signal != SIGHUP)
        return false;
    return !folder || access(path_in(folder, RUNFILE_CRASHED).bytes, F_OK) == 0 ||
           (segment_count(recorder_segment, TABLE_stop) &&
            SEGMENT_RECORDS(recorder_segment, stop)->cause != STOP_SIGNAL);
}

static int open_file(const struct cause *cause, const char *folder)
{
    if (cause->kind != CAUSE_STOPPED)
        syscall(SYS_close, run_file_create(folder, RUNFILE_CRASHED, O_WRONLY));
    struct safe_text path = path_in(folder, RUNFILE_BACKTRACE);
    safe_put_integer(&path, recorder_segment->rank.rank);
    if (thread_number(cause)) {
        safe_put(&path, ".");
        safe_put_integer(&path, thread_number(cause));
    }
    return run_file_create(folder, basename(path.bytes), O_WRONLY | O_EXCL);
}

static void put_report(int fd)
{
    out.fd = fd;
    out.error = 0;
    out.length = 0;
    put("Rankwise backtrace 1\n");
    put_cause(reported, phrase_bytes);
    put_place(reported);
    put_frames();
    put_modules();
    put("end\n");
    flush();
}

/* Returns 0 or an errno. Half a file would hide the whole copy on stderr, so none is left. */
static int write_file(const char *folder)
{
    if (is_launchers_cleanup(reported, folder))
        return ECANCELED;
    int fd = open_file(reported, folder);
    if (fd < 0)
        return errno;
    put_report(fd);
    if (syscall(SYS_close, fd) < 0 && !out.error)
        out.error = errno;
    if (out.error)
        unlink(path_bytes);
    return out.error;
}

static void write_report(const struct cause *cause)
{
    struct safe_text phrase = safe_text_on(phrase_bytes, sizeof phrase_bytes);
    cause_describe(cause, &phrase);
    collect_frames(cause);
    reported = cause;
    int error = recorder_in_folder(write_file);
    if (error) {
        if (error != ECANCELED && !is_launchers_cleanup(cause, NULL))
            put_report(-1);
        return;
    }
    written_for_ns = cause->unix_ns;
    if (!(recorder_segment->rank.flags & RANK_SUPERVISED)) {
        struct safe_text line = safe_text_on(out.bytes, sizeof out.bytes);
        safe_join(&line, phrase.bytes, "; the stack is in ", path_bytes, NULL);
        recorder_warn(line.bytes, NULL);
    }
}

void report_write(const struct cause *cause)
{
    enum { TIMEOUT_MS = 10000 };
    int32_t self = (int32_t)syscall(SYS_gettid), first = 0;
    if (report_is_off || !dispositions_are_ours())
        return;
    if (__atomic_compare_exchange_n(&writer, &first, self, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE)) {
        write_report(cause);
        __atomic_store_n(&written, true, __ATOMIC_RELEASE);
        return;
    }
    for (int ms = 0;
         first != self && !__atomic_load_n(&written, __ATOMIC_ACQUIRE) && ms < TIMEOUT_MS; ms++)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = MS}, NULL);
}

static int remove_file(const char *folder)
{
    unlink(path_bytes);
    unlink(path_in(folder, RUNFILE_CRASHED).bytes);
    return 0;
}

void report_withdraw(const struct cause *cause)
{
    if (!__atomic_load_n(&written, __ATOMIC_ACQUIRE) || written_for_ns != cause->unix_ns)
        return;
    recorder_in_folder(remove_file);
    written = false;
    __atomic_store_n(&writer, 0, __ATOMIC_RELEASE);
}
