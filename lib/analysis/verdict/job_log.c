#include "analysis/verdict/job_log.h"

#include "analysis/logs/log_line.h"
#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { END_BYTES = 1 << 18, TAIL_LINES = 40, LONGEST_LINE = 400 };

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
    log_make_plain(text, got);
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

/* The last MOST of the LINES, each cut to LONGEST bytes. */
static char *join_last(char **lines, size_t count, size_t most, int longest)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    while (count && !*lines[count - 1])
        count--;
    for (size_t i = count > most ? count - most : 0; i < count; i++)
        fprintf(out, "%.*s\n", longest, lines[i]);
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

void job_log_parse(struct job_log *log, char *text, const char *program)
{
    size_t count = 0;
    char **lines = split_lines(text, &count);
    for (size_t i = 0; i < count; i++) {
        note_slurm(log, lines[i]);
        note_launcher(log, lines[i]);
    }
    log->program = program;
    log->tail = join_last(lines, count, TAIL_LINES, LONGEST_LINE);
    log->end = join_last(lines, count, count, END_BYTES);
    free(lines);
}

bool job_log_read(struct job_log *log, const char *path, const char *program)
{
    char *text = read_end(path);
    if (!text)
        return false;
    job_log_parse(log, text, program);
    free(text);
    return true;
}

void job_log_find_words(struct job_log *log, int32_t rank)
{
    struct last_words *words = &log->words;
    last_words_clear(words);
    if (log->end)
        last_words_find(words, log->end, strlen(log->end), rank, log->program);
    log->error_message = words->certainty >= WORDS_LIKELY ? words->text : NULL;
    log->place = words->place;
}

void job_log_clear(struct job_log *log)
{
    free(log->tail);
    free(log->end);
    last_words_clear(&log->words);
    *log = (struct job_log){0};
}
