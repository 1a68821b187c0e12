#include "diagnose/job_log.h"

#include "base/memory.h"
#include "base/text.h"
#include "stacks/log_line.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { END_BYTES = 1 << 18, TAIL_LINES = 40, LONGEST_LINE = 400, LONGEST_COMPLAINT = 200 };

/* The later in this list, the more it says. Each is tried only on lines that hold its word. */
static const struct {
    const char *word, *pattern;
} complaints[] = {
    {"STOP ", "STOP *"},
    {"ERROR", "ERROR[: ]*"},
    {"rror: ", "[A-Z]*Error: *"},
    {"rror: ", "Operating system error: *"},
    {"rror", "Error allocating *"},
    {"rror: ", "Fortran runtime error: *"},
    {"amrex::", "amrex::[AE]*::[0-9]*"},
    {"::Assertion", "[0-9]*::Assertion *"},
    {"forrtl", "forrtl: severe *"},
    {"Sanitizer", "SUMMARY: *Sanitizer: *"},
    {"shared lib", "*: error while loading shared libraries: *"},
    {"symbol lookup", "*: symbol lookup error: *"},
};

/* The last bytes of PATH, from the start of a line, with no NUL among them. */
static char *read_end(const char *path)
{
    struct stat info;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    off_t size = fstat(fd, &info) == 0 ? info.st_size : 0;
    off_t start = size > END_BYTES ? size - END_BYTES : 0;
    char *text = xcalloc(size - start + 1, 1);
    ssize_t got = pread(fd, text, size - start, start);
    close(fd);
    if (got <= 0) {
        free(text);
        return NULL;
    }
    for (char *c = text; (c = memchr(c, '\0', text + got - c));)
        *c = ' ';
    log_drop_colours(text);
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n' && *c != '\t')
            *c = ' ';
    const char *first_end = start ? strchr(text, '\n') : NULL;
    if (first_end)
        memmove(text, first_end + 1, strlen(first_end + 1) + 1);
    return text;
}

static void note_slurm(struct job_log *log, const char *line)
{
    if (strstr(line, " CANCELLED AT ")) {
        log->time_limit = strstr(line, "DUE TO TIME LIMIT");
        log->node_failure = strstr(line, "DUE TO NODE FAILURE");
        log->cancelled = !log->time_limit && !log->node_failure && strstr(line, "*** JOB ");
    }
    log->out_of_memory |= strstr(line, "oom-kill") || strstr(line, "oom_kill") ||
                          strstr(line, ": Out Of Memory") || strstr(line, "Exceeded job memory");
}

static void set_text(char **field, const char *text, size_t length)
{
    free(*field);
    *field = xstrndup(text, length);
}

/* *BEST is how much the complaint so far says. Of equals the last wins, being nearest the end. */
static void note_complaint(struct job_log *log, char *line, const char *before, size_t *best)
{
    log_take_label(&line);
    const char *file = text_starts_with(line, "At line ") ? strstr(line, " of file ") : NULL;
    if (file) {
        file += strlen(" of file ");
        const char *unit = strstr(file, " (unit");
        set_text(&log->error_file, file, unit ? (size_t)(unit - file) : strlen(file));
    }
    /* OpenFOAM's message is on the line after its heading. */
    size_t worth = strstr(before, "--> FOAM FATAL") ? COUNT_OF(complaints) : 0;
    for (size_t i = 0; i < COUNT_OF(complaints) && !worth; i++)
        if (strstr(line, complaints[i].word) && fnmatch(complaints[i].pattern, line, 0) == 0)
            worth = i + 1;
    if (worth && worth >= *best && *line) {
        *best = worth;
        set_text(&log->complaint, line, LONGEST_COMPLAINT);
    }
}

static char *join_last(char **lines, size_t count)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    while (count && !*lines[count - 1])
        count--;
    for (size_t i = count > TAIL_LINES ? count - TAIL_LINES : 0; i < count; i++)
        fprintf(out, "%.*s\n", LONGEST_LINE, lines[i]);
    fclose(out);
    return text;
}

/* What mpirun says after any failure, between rules, and our own earlier verdict. */
static const struct {
    const char *first, *last;
    size_t lines_before;
} boilerplate[] = {{VERDICT_FIRST_LINE, VERDICT_LAST_LINE, 0},
                   {"Primary job  terminated normally", "--------", 1},
                   {"mpirun detected that one or more", "--------", 1}};

/* The lines of TEXT, split in place, less the boilerplate. */
static char **split_lines(char *text, size_t *count)
{
    char **lines = NULL;
    const char *last = NULL;
    size_t start = 0;
    for (char *line; (line = text_next_line(&text));) {
        for (char *end = line + strlen(line); end > line && end[-1] == ' ';)
            *--end = '\0';
        for (size_t i = 0; i < COUNT_OF(boilerplate); i++)
            if (text_starts_with(line, boilerplate[i].first) &&
                *count >= boilerplate[i].lines_before) {
                start = *count - boilerplate[i].lines_before;
                last = boilerplate[i].last;
            }
        *APPEND(lines, *count) = line;
        if (last && text_starts_with(line, last)) {
            *count = start;
            last = NULL;
        }
    }
    return lines;
}

bool job_log_read(struct job_log *log, const char *path)
{
    char *text = read_end(path);
    if (!text)
        return false;
    size_t count = 0, best = 0;
    char **lines = split_lines(text, &count);
    for (size_t i = 0; i < count; i++) {
        note_slurm(log, lines[i]);
        note_complaint(log, lines[i], i ? lines[i - 1] : "", &best);
    }
    free(log->tail);
    log->tail = join_last(lines, count);
    free(lines);
    free(text);
    return true;
}

void job_log_clear(struct job_log *log)
{
    free(log->tail);
    free(log->complaint);
    free(log->error_file);
    *log = (struct job_log){0};
}
