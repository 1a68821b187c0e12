/* Files to lines, and each line to the parser that it belongs to. A log is streamed. */
#include "analysis/logs/trace.h"

#include "analysis/logs/log_line.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "launch/slurm/messages.h"
#include "rundir/folder/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A longer line is taken in pieces. */
enum { BUFFER_SIZE = 1 << 18, LARGEST_UTF16 = 1 << 28, LARGEST_FILE_GIB = 16 };

/* mpirun: "... noticed that process rank 1 with PID 0 on node n1 exited on signal 11 ...", or
 * "Process name: [[1051,1],1]". Slurm has its own. */
static void parse_death_notice(struct trace_reader *reader, char *line)
{
    char *at;
    int32_t rank = -1;
    if ((at = strstr(line, " noticed that process rank ")))
        rank = log_rank(at + strlen(" noticed that process rank "));
    else if (text_starts_with(line, "  Process name: [") && (at = strrchr(line, ',')))
        rank = log_rank(at + 1);
    if (rank >= 0)
        rankset_add(&reader->died, rank);
    slurm_line_add_crashed_tasks(line, &reader->died);
}

static void parse_line(struct trace_reader *reader, char *line)
{
    if (!reader->causes_only &&
        (parse_rankwise_line(reader, line) || parse_amrex_line(reader, line)))
        return;
    int32_t rank = log_take_label(&line);
    if (!parse_amrex_cause(reader, line) && !reader->causes_only &&
        !parse_ucx_line(reader, line, rank) && !parse_open_mpi_line(reader, line, rank) &&
        !parse_gfortran_line(reader, line, rank))
        parse_death_notice(reader, line);
}

static void clean_line(const struct trace_reader *reader, char *line)
{
    log_drop_colours(line);
    /* In our own file, as it was written, such a space is part of a path or a message. */
    if (!trace_open(reader, TRACE_RANKWISE) || !strchr(line, ' '))
        log_plain_spaces(line);
    for (char *end = line + strlen(line); end > line && strchr("\r\t ", end[-1]);)
        *--end = '\0';
}

/* Parse the whole lines among SIZE bytes, or with IS_LAST all of them. Returns how many bytes. */
static size_t parse_lines(struct trace_reader *reader, char *text, size_t size, bool is_last)
{
    char *line = text, *end = text + size;
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    while (line < end) {
        char *stop = memchr(line, '\n', end - line);
        if (!stop && !is_last)
            break;
        char *next = stop ? stop + 1 : end;
        *(stop ? stop : end) = '\0';
        clean_line(reader, line);
        /* A progress display ends its lines with a bare CR. */
        for (char *piece; (piece = strsep(&line, "\r"));)
            parse_line(reader, piece);
        line = next;
    }
    return line - text;
}

/* If the log's nameless traces are all alike, the ranks that died must be among them. */
static void name_the_dead(struct trace_reader *reader)
{
    struct backtraces *all = reader->all;
    struct stack_group *group = NULL;
    size_t count = all->count - reader->first_item, died = rankset_size(&reader->died);
    for (size_t i = reader->first_item; i < all->count; i++) {
        if (all->items[i].rank >= 0 || (group && group != all->items[i].group))
            return;
        group = all->items[i].group;
    }
    if (!group || died > count)
        return;
    int32_t rank = -1;
    for (size_t i = reader->first_item; (rank = rankset_next(&reader->died, rank)) >= 0; i++) {
        all->items[i].rank = rank;
        rankset_add(&group->ranks, rank);
        group->unnamed--;
        if (count > 1) { /* which of them it was is not known */
            trace_set(&all->items[i].host, NULL);
            all->items[i].pid = 0;
        }
    }
}

static void reader_end(struct trace_reader *reader)
{
    while (reader->open_count)
        trace_abandon(reader, reader->open[0]);
    name_the_dead(reader);
    rankset_clear(&reader->died);
    free(reader->open);
    free(reader->host);
    free(reader->fortran_cause);
}

void backtraces_parse(struct backtraces *all, char *text, size_t size, const char *path)
{
    struct trace_reader reader = {.all = all, .path = path, .first_item = all->count};
    parse_lines(&reader, text, size, true);
    reader_end(&reader);
}

static int read_utf16(struct trace_reader *reader, struct error *err)
{
    char *text = file_read_text(reader->path, LARGEST_UTF16, err);
    if (!text)
        return -1;
    parse_lines(reader, text, strlen(text), true);
    free(text);
    return 0;
}

static int read_stream(struct trace_reader *reader, int fd, off_t size, struct error *err)
{
    static char buffer[BUFFER_SIZE + 1];
    size_t used = 0;
    for (off_t total = 0;;) {
        ssize_t got = read(fd, buffer + used, BUFFER_SIZE - used);
        if (got < 0)
            return error_system(err, "%s", reader->path);
        if (total == 0 && got >= 2 &&
            (!memcmp(buffer, "\xff\xfe", 2) || !memcmp(buffer, "\xfe\xff", 2)))
            return read_utf16(reader, err);
        total += got;
        used += got;
        bool is_last = got == 0 || total == size;
        size_t parsed = parse_lines(reader, buffer, used, is_last);
        if (is_last)
            return 0;
        if (parsed == 0 && used == BUFFER_SIZE)
            parsed = parse_lines(reader, buffer, used, true);
        memmove(buffer, buffer + parsed, used -= parsed);
    }
}

static int read_file(struct backtraces *all, const char *path, bool causes_only, struct error *err)
{
    struct trace_reader reader = {
        .all = all, .path = path, .first_item = all->count, .causes_only = causes_only};
    struct stat info;
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, "%s", path);
    bool is_regular = fstat(fd, &info) == 0 && S_ISREG(info.st_mode);
    if (is_regular)
        reader.written_unix_ns = (int64_t)info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec;
    int status = is_regular && info.st_size > (off_t)LARGEST_FILE_GIB << 30
                     ? error_set(err,
                                 "%s: larger than the limit of %d GiB; give its end, as in tail -c "
                                 "1G FILE | parse-backtrace -",
                                 path, LARGEST_FILE_GIB)
                     : read_stream(&reader, fd, is_regular ? info.st_size : -1, err);
    close(fd);
    reader_end(&reader);
    if (reader.is_too_new)
        return error_set(err, "%s: written by a later release of Rankwise; read it with that",
                         path);
    return status;
}

int backtraces_read(struct backtraces *all, const char *path, struct error *err)
{
    return read_file(all, path, false, err);
}

enum file_kind { FILE_OTHER, FILE_BACKTRACE, FILE_LOG };

static enum file_kind kind_of(const struct dirent *entry)
{
    static const char *const logs[] = {"*.out", "*.err",   "*.log",
                                       "log.*", "std???*", "*.[oe][0-9]*"};
    const char *name = entry->d_name;
    if (entry->d_type == DT_DIR || entry->d_type == DT_FIFO || *name == '.')
        return FILE_OTHER;
    if (text_starts_with(name, RUNFILE_BACKTRACE)) {
        const char *numbers = name + strlen(RUNFILE_BACKTRACE);
        return *numbers && !numbers[strspn(numbers, "0123456789.")] ? FILE_BACKTRACE : FILE_OTHER;
    }
    for (size_t i = 0; i < COUNT_OF(logs) && !text_ends_with(name, RUNFILE_GDB_LOG); i++)
        if (fnmatch(logs[i], name, 0) == 0)
            return FILE_LOG;
    return FILE_OTHER;
}

static int read_kind(struct backtraces *all, DIR *dir, const char *folder, enum file_kind kind,
                     bool causes_only, struct error *err)
{
    int status = 0;
    rewinddir(dir);
    for (struct dirent *entry; (entry = readdir(dir));) {
        if (kind_of(entry) != kind)
            continue;
        char *path =
            xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", entry->d_name);
        status |= read_file(all, path, causes_only, err);
        free(path);
    }
    return status;
}

int backtraces_read_folder(struct backtraces *all, const char *folder, bool with_logs,
                           struct error *err)
{
    DIR *dir = opendir(folder);
    if (!dir)
        return error_system(err, "%s", folder);
    size_t before = all->count;
    int status = read_kind(all, dir, folder, FILE_BACKTRACE, false, err);
    bool lacks_cause = all->count == before && with_logs;
    for (size_t i = before; i < all->count; i++)
        lacks_cause |= !all->items[i].cause;
    if (lacks_cause)
        status |= read_kind(all, dir, folder, FILE_LOG, all->count > before, err);
    closedir(dir);
    return status;
}
