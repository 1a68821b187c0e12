#include "runtime/unwind/proc.h"

#include "common/sigsafe/safe_text.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_to_read(const char *path)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static uintptr_t parse_hex(const char *text)
{
    uintptr_t value = 0;
    for (const char *digits = "0123456789abcdef", *at; *text && (at = strchr(digits, *text));
         text++)
        value = value << 4 | (uintptr_t)(at - digits);
    return value;
}

static char *next_field(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

struct maps_reader {
    bool (*visit)(const struct code_mapping *, void *);
    void *context;
    uintptr_t header;
    int64_t header_inode;
};

/* LOW-HIGH PERMISSIONS OFFSET DEVICE INODE PATH */
static bool take_line(struct maps_reader *reader, char *line)
{
    static const char deleted[] = " (deleted)";
    char *permissions = next_field(line), *offset = next_field(permissions);
    char *inode = next_field(next_field(offset)), *path = next_field(inode);
    if (*path != '/' && strcmp(path, "[vdso]") != 0)
        return true;
    struct range range = {parse_hex(line), parse_hex(line + strcspn(line, "-") + 1)};
    bool is_code = permissions[2] == 'x';
    /* Some linkers put a small file's code in the same page of it as its header. */
    bool follows_header = is_code && safe_number(inode) == reader->header_inode &&
                          range.low - reader->header < 1 << 17;
    if (parse_hex(offset) == 0 && !follows_header) {
        reader->header = range.low;
        reader->header_inode = safe_number(inode);
    }
    if (!is_code || safe_number(inode) != reader->header_inode)
        return true;
    size_t length = strlen(path), suffix = sizeof deleted - 1;
    if (length > suffix && strcmp(path + length - suffix, deleted) == 0)
        path[length - suffix] = '\0';
    return reader->visit(&(struct code_mapping){range, reader->header, path}, reader->context);
}

/* Returns whether the file had anything in it. */
static bool read_maps(const char *path, struct maps_reader *reader)
{
    char bytes[PATH_MAX + 128];
    size_t held = 0;
    bool any = false, more = true;
    int fd = open_to_read(path);
    if (fd < 0)
        return false;
    for (long got; more && (got = syscall(SYS_read, fd, bytes + held, sizeof bytes - held)) > 0;) {
        char *line = bytes, *end = bytes + held + got;
        for (char *stop; more && (stop = memchr(line, '\n', end - line)); line = stop + 1) {
            *stop = '\0';
            more = take_line(reader, line);
        }
        memmove(bytes, line, held = end - line);
        any = true;
    }
    syscall(SYS_close, fd);
    return any;
}

void proc_visit_code(bool (*visit)(const struct code_mapping *, void *), void *context)
{
    struct maps_reader reader = {visit, context, 0, -1};
    /* The first is empty once the main thread has ended. */
    if (!read_maps("/proc/self/maps", &reader))
        read_maps("/proc/thread-self/maps", &reader);
}

static void read_thread_file(int32_t tid, const char *name, char *bytes, size_t room)
{
    struct safe_text path = safe_text_on(bytes, room);
    safe_put(&path, "/proc/self/task/");
    safe_put_integer(&path, tid);
    safe_put(&path, name);
    int fd = open_to_read(path.bytes);
    long got = fd < 0 ? 0 : syscall(SYS_read, fd, bytes, room - 1);
    bytes[got > 0 ? got : 0] = '\0';
    if (fd >= 0)
        syscall(SYS_close, fd);
}

/* "running", or CALL [ARGUMENT]... SP PC */
bool proc_thread_is_blocked(int32_t tid, struct kernel_entry *entry)
{
    char bytes[256];
    read_thread_file(tid, "/syscall", bytes, sizeof bytes);
    *entry = (struct kernel_entry){.call = safe_number(bytes)};
    for (const char *number = bytes; (number = strchr(number, 'x'));) {
        entry->sp = entry->pc;
        entry->pc = parse_hex(++number);
    }
    return entry->sp != 0;
}

int64_t proc_thread_queued_ns(int32_t tid)
{
    char bytes[96];
    read_thread_file(tid, "/schedstat", bytes, sizeof bytes);
    int64_t ns = safe_number(next_field(bytes));
    return ns > 0 ? ns : 0;
}

struct switches proc_own_switches(void)
{
    struct rusage usage = {0};
    syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    return (struct switches){usage.ru_nvcsw, usage.ru_nivcsw};
}
