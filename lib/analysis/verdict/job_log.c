#include "analysis/verdict/job_log.h"

#include "analysis/logs/log_line.h"
#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { END_BYTES = 1 << 18, TAIL_LINES = 40, LONGEST_LINE = 400, LONGEST_MESSAGE = 200 };

/* The later in this list, the more it says. Each is tried only on lines that hold its word. */
static const struct {
    const char *word, *pattern;
} error_messages[] = {
    {"STOP ", "STOP *"},
    {"terminate", "terminate called without an active exception"},
    {"rror: ", "[Ee]rror: *"},
    {"atal", "[Ff]atal[: ]*"},
    {"FATAL", "FATAL[: ]*"},
    {"ERROR", "ERROR[: ]*"},
    {"rror: ", "[A-Z]*Error: *"},
    {"Exception: ", "Exception: *"},
    {"pure virtual", "pure virtual method called"},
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
    log_plain_spaces(text);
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
    enum slurm_stop stop = slurm_line_stop(line);
    log->stop = stop ? stop : log->stop;
    log->out_of_memory |= slurm_line_is_out_of_memory(line);
}

/* "mpirun noticed that process rank 1 with PID 0 on node n1 exited on signal 11 (...)." */
static void note_launcher(struct job_log *log, const char *line)
{
    static const char words[] = " exited on signal ";
    const char *at = strstr(line, words);
    if (at && strstr(line, " noticed that process rank "))
        log->fatal_signal = (int)strtol(at + strlen(words), NULL, 10);
}

static void clear_place(struct stated_place *place)
{
    free(place->function);
    free(place->file);
    *place = (struct stated_place){0};
}

/* 'At line 8 of file heat.f90 (unit = 10, ...)', or '  File "run.py", line 4, in load'. */
static void note_place(struct stated_place *place, const char *line)
{
    struct stated_place found = {0};
    char number[10] = "";
    if (text_starts_with(line, "At line "))
        sscanf(line, "At line %9[0-9] of file %m[^(]", number, &found.file);
    else if (text_starts_with(line, "  File \"") && !strstr(line, "/lib/python"))
        sscanf(line, " File \"%m[^\"]\", line %9[0-9], in %ms", &found.file, number,
               &found.function);
    found.line = (int)strtol(number, NULL, 10);
    if (found.file && found.line) {
        clear_place(place);
        text_trim(found.file);
        *place = found;
    } else {
        clear_place(&found);
    }
}

struct reading {
    char *prefix; /* "PROGRAM: ", with which a command begins its error messages; or NULL */
    size_t worth; /* how much the error message so far says */
    struct stated_place place; /* since the last error message */
};

/* Of equal error messages the last wins, being nearest the end. */
static void note_error_message(struct job_log *log, char *line, const char *before,
                               struct reading *reading)
{
    log_take_label(&line);
    note_place(&reading->place, line);
    /* OpenFOAM's message is on the line after its heading. */
    size_t worth = strstr(before, "--> FOAM FATAL") ? COUNT_OF(error_messages) : 0;
    for (size_t i = 0; i < COUNT_OF(error_messages) && !worth; i++)
        if (strstr(line, error_messages[i].word) &&
            fnmatch(error_messages[i].pattern, line, 0) == 0)
            worth = i + 1;
    if (!worth && reading->prefix && text_starts_with(line, reading->prefix))
        worth = 1;
    if (worth && worth >= reading->worth && *line) {
        free(log->error_message);
        clear_place(&log->place);
        log->error_message = xstrndup(line, LONGEST_MESSAGE);
        log->place = reading->place;
        reading->place = (struct stated_place){0};
        reading->worth = worth;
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

bool job_log_read(struct job_log *log, const char *path, const char *program)
{
    char *text = read_end(path);
    if (!text)
        return false;
    size_t count = 0;
    struct reading reading = {.prefix = program ? xasprintf("%s: ", basename(program)) : NULL};
    char **lines = split_lines(text, &count);
    for (size_t i = 0; i < count; i++) {
        note_slurm(log, lines[i]);
        note_launcher(log, lines[i]);
        note_error_message(log, lines[i], i ? lines[i - 1] : "", &reading);
    }
    clear_place(&reading.place);
    free(reading.prefix);
    free(log->tail);
    log->tail = join_last(lines, count);
    free(lines);
    free(text);
    return true;
}

void job_log_clear(struct job_log *log)
{
    free(log->tail);
    free(log->error_message);
    clear_place(&log->place);
    *log = (struct job_log){0};
}
