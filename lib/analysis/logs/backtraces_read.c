/* Files to lines, and each line to the parser that it belongs to. A log is streamed. */
#include "analysis/logs/trace.h"

#include "analysis/logs/log_stream.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/folder/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* After so many ordinary lines, a program has outlived its traceback, or a new step has begun. */
enum { LINES_OUTLIVED = 200, LINES_AFTER_FAILURE = 30 };

static bool parse_trace_line(struct trace_reader *reader, struct log_line line)
{
    if (line.from_petsc)
        return parse_petsc_line(reader, line.text, line.rank);
    return parse_ucx_line(reader, line.text, line.rank) ||
           parse_open_mpi_line(reader, line.text, line.rank) ||
           parse_foam_line(reader, line.text, line.rank) ||
           parse_gfortran_line(reader, line.text, line.rank) ||
           parse_forrtl_line(reader, line.text, line.rank) ||
           parse_mpt_line(reader, line.text, line.rank) ||
           parse_python_line(reader, line.text, line.rank);
}

/* Python and PETSc also print the traces of errors that a program catches. */
static bool can_be_outlived(const struct trace *trace)
{
    return (trace->format == TRACE_PYTHON || trace->format == TRACE_PETSC) && !trace->report.signal;
}

/* Nothing that is open will be continued. */
static void end_traces(struct trace_reader *reader, bool outlived)
{
    const struct backtraces *all = reader->all;
    uint64_t last_death = all->death_count ? all->deaths[all->death_count - 1].position : 0;
    while (reader->open_count) {
        struct trace *trace = reader->open[0];
        trace->report.is_outlived =
            outlived && can_be_outlived(trace) && trace->report.position > last_death;
        trace_abandon(reader, trace);
    }
}

static void note_failure(struct trace_reader *reader, size_t deaths_before)
{
    const struct backtraces *all = reader->all;
    const struct trace *newest = reader->open_count ? reader->open[reader->open_count - 1] : NULL;
    reader->excerpt.has_failure |= all->death_count > deaths_before ||
                                   (newest && !can_be_outlived(newest) && !newest->is_harmless);
    reader->ordinary = 0;
}

static void note_ordinary(struct trace_reader *reader, const char *text)
{
    if (!*text || ++reader->ordinary < LINES_AFTER_FAILURE)
        return;
    reader->excerpt.is_closed |= reader->excerpt.has_failure;
    if (reader->ordinary == LINES_OUTLIVED && reader->is_log && !trace_open(reader, TRACE_RANKWISE))
        end_traces(reader, true);
}

static bool parse_line(struct trace_reader *reader, char *text)
{
    struct backtraces *all = reader->all;
    size_t deaths = all->death_count;
    bool wants_traces = !reader->causes_only && !all->is_full;
    all->position++;
    if (wants_traces && (parse_rankwise_line(reader, text) || parse_amrex_line(reader, text)))
        return true;
    if (all->logs_only && reader->is_log)
        excerpt_add(&reader->excerpt, text);
    struct log_line line = log_unlabel(&reader->labels, text);
    bool is_telling = *line.text && (parse_amrex_cause(reader, line.text) ||
                                     (wants_traces && parse_trace_line(reader, line)) ||
                                     ((!reader->causes_only || all->logs_only) &&
                                      parse_notice_line(reader, line.text, line.rank)));
    if (is_telling)
        note_failure(reader, deaths);
    else
        note_ordinary(reader, line.text);
    return is_telling;
}

static bool take_line(void *context, char *line)
{
    struct trace_reader *reader = context;
    bool is_telling = false;
    log_drop_colours(line);
    /* In our own file, as it was written, such a space is part of a path or a message. */
    if (!trace_open(reader, TRACE_RANKWISE) || !strchr(line, ' '))
        log_plain_spaces(line);
    for (char *end = line + strlen(line); end > line && strchr("\r\t ", end[-1]);)
        *--end = '\0';
    /* A progress display ends its lines with a bare CR. */
    for (char *piece; (piece = strsep(&line, "\r"));)
        is_telling |= parse_line(reader, piece);
    return is_telling;
}

static void skip_lines(void *context)
{
    struct trace_reader *reader = context;
    if (!trace_open(reader, TRACE_RANKWISE))
        end_traces(reader, true);
    excerpt_break(&reader->excerpt);
}

/* Of several logs, such as stdout and stderr, the one whose words say most is kept. */
static void offer_excerpt(struct trace_reader *reader)
{
    struct backtraces *all = reader->all;
    struct excerpt *excerpt = &reader->excerpt;
    struct last_words words;
    if (!excerpt->size)
        return;
    last_words_find(&words, excerpt->text, excerpt->size, -1, all->program);
    int worth = words.certainty < WORDS_LIKELY || words.kind == MESSAGE_PEER
                    ? 1 + (words.kind == MESSAGE_PEER) * 2 + excerpt->has_failure
                    : 5 + words.is_announced + (words.certainty == WORDS_FATAL);
    last_words_clear(&words);
    if (worth > all->excerpt_worth) {
        all->excerpt_worth = worth;
        trace_set(&all->excerpt, excerpt->text);
        trace_set(&all->excerpt_path, reader->path);
    }
}

static void reader_begin(struct trace_reader *reader, struct backtraces *all, const char *path)
{
    *reader = (struct trace_reader){
        .all = all, .path = path, .is_log = !strstr(basename(path), RUNFILE_BACKTRACE)};
}

static void reader_end(struct trace_reader *reader)
{
    end_traces(reader, false);
    offer_excerpt(reader);
    for (size_t i = 0; i < MOST_FORTRAN_ERRORS; i++)
        fortran_error_clear(&reader->fortran_errors[i]);
    free(reader->excerpt.text);
    free(reader->open);
    free(reader->host);
}

void backtraces_parse(struct backtraces *all, char *text, size_t size, const char *path)
{
    struct trace_reader reader;
    reader_begin(&reader, all, path);
    log_stream_text(&(struct line_taker){take_line, skip_lines, &reader}, text, size);
    reader_end(&reader);
}

static int read_file(struct backtraces *all, const char *path, bool causes_only, struct error *err)
{
    struct trace_reader reader;
    struct stat info;
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_system(err, "%s", path);
    reader_begin(&reader, all, path);
    reader.causes_only = causes_only;
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode))
        reader.written_unix_ns = (int64_t)info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec;
    int status =
        log_stream_file(&(struct line_taker){take_line, skip_lines, &reader}, fd, path, err);
    close(fd);
    reader_end(&reader);
    if (reader.is_too_new)
        return error_set(err, "%s: a newer release of Rankwise wrote this file; upgrade to read it",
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
    static const char *const logs[] = {"*.out",   "*.err",        "*.log",      "log.*",
                                       "std???*", "*.[oe][0-9]*", "rsl.error.*"};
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
        lacks_cause |=
            !all->items[i].cause || (all->logs_only && all->items[i].kind == CRASH_MPI_ABORT);
    if (lacks_cause)
        status |= read_kind(all, dir, folder, FILE_LOG, all->count > before, err);
    closedir(dir);
    return status;
}
