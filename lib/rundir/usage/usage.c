/* The file is lines of a key, a blank and a value, between "rankwise-usage 1" and "end". A reader
 * passes over keys that it does not know. */
#include "rundir/usage/usage.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/status/status.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_LINE "rankwise-usage 1"
enum { LONGEST_TEXT = 1000, LARGEST_FILE = 16 << 10 };

enum field_kind { NUMBER, TEXT, PRIVATE_TEXT };
#define FIELD(name, kind)                                                                          \
    {                                                                                              \
#name, offsetof(struct usage, name), kind                                                  \
    }
static const struct field {
    const char *key;
    size_t offset;
    enum field_kind kind;
} fields[] = {
    FIELD(job, TEXT),
    FIELD(program, TEXT),
    FIELD(outcome, TEXT),
    FIELD(cause, TEXT),
    FIELD(started_unix_s, NUMBER),
    FIELD(wall_s, NUMBER),
    FIELD(ranks, NUMBER),
    FIELD(cores, NUMBER),
    FIELD(efficiency, NUMBER),
    FIELD(node_memory_bytes, NUMBER),
    FIELD(job_cpus, NUMBER),
    FIELD(job_nodes, NUMBER),
    FIELD(job_memory_bytes, NUMBER),
    FIELD(job_time_limit_s, NUMBER),
    FIELD(job_elapsed_s, NUMBER),
    FIELD(memory_is_per_cpu, NUMBER),
    FIELD(run, PRIVATE_TEXT),
    FIELD(command, PRIVATE_TEXT),
    FIELD(text, PRIVATE_TEXT),
    FIELD(site_file, PRIVATE_TEXT),
};

#define MEMBER(type, usage, field) (*(type *)((char *)(usage) + (field)->offset))

struct usage usage_unknown(void)
{
    struct usage usage = {0};
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (field->kind == NUMBER)
            MEMBER(double, &usage, field) = NAN;
        else
            MEMBER(const char *, &usage, field) = "";
    return usage;
}

/* Keys come in the table's order, so the search goes on from the last one. */
static bool take_line(struct usage *usage, char *line, size_t *next)
{
    const double LARGEST = 1e18;
    char *value = strchrnul(line, ' ');
    if (*value)
        *value++ = '\0';
    for (size_t tried = 0; tried < COUNT_OF(fields); tried++) {
        const struct field *field = &fields[(*next)++ % COUNT_OF(fields)];
        if (strcmp(line, field->key) != 0)
            continue;
        if (field->kind != NUMBER) {
            MEMBER(const char *, usage, field) = value;
            return true;
        }
        double *number = &MEMBER(double, usage, field);
        return text_to_number(value, number) && *number >= 0 && *number < LARGEST;
    }
    return true;
}

static int parse(struct usage *usage, struct error *err)
{
    char *cursor = usage->bytes, *line = text_next_line(&cursor);
    if (!line || strcmp(line, FIRST_LINE) != 0)
        return error_set(err, "line 1: expected '" FIRST_LINE "'");
    size_t next = 0;
    for (int number = 2; (line = text_next_line(&cursor)); number++) {
        if (strcmp(line, "end") == 0)
            return *usage->outcome ? 0 : error_set(err, "it has no outcome");
        if (!take_line(usage, line, &next))
            return error_set(err, "line %d: %s is not a number in range", number, line);
    }
    return error_set(err, "it is cut short");
}

int usage_read(int at, const char *path, struct usage *usage, struct error *err)
{
    char bytes[LARGEST_FILE];
    struct stat info;
    /* Anyone may have left anything in a site's folder. */
    int fd = openat(at, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? -1 : error_system(err, "cannot be read");
    ssize_t size =
        fstat(fd, &info) == 0 && S_ISREG(info.st_mode) ? read(fd, bytes, sizeof bytes) : -1;
    close(fd);
    *usage = usage_unknown();
    if (size >= 0) {
        usage->owner = info.st_uid;
        usage->bytes = xstrndup(bytes, (size_t)size);
    }
    if (size >= 0 ? parse(usage, err) == 0
                  : error_set(err, "it is not a file that can be read") == 0)
        return 0;
    free(usage->bytes);
    *usage = usage_unknown();
    errno = EINVAL;
    return -1;
}

static int put_and_commit(struct output *output, const struct usage *usage, bool for_site,
                          struct error *err)
{
    FILE *out = output->stream;
    fputs(FIRST_LINE "\n", out);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        if (field->kind == NUMBER && MEMBER(double, usage, field) >= 0) {
            fprintf(out, "%s %.13g\n", field->key, MEMBER(double, usage, field));
        } else if (field->kind == TEXT || (field->kind == PRIVATE_TEXT && !for_site)) {
            char *text = xstrndup(MEMBER(const char *, usage, field), LONGEST_TEXT);
            *strchrnul(text, '\n') = '\0';
            text_make_printable(text);
            if (*text)
                fprintf(out, "%s %s\n", field->key, text);
            free(text);
        }
    }
    fputs("end\n", out);
    return output_commit(output, err);
}

int usage_write(const char *folder, const struct usage *usage, struct error *err)
{
    struct output output;
    return record_open_file(&output, folder, RUNFILE_USAGE, err) < 0
               ? -1
               : put_and_commit(&output, usage, false, err);
}

char *usage_new_site_file(void)
{
    uint64_t random[2] = {0};
    return getrandom(random, sizeof random, 0) < 0
               ? xstrdup("")
               : xasprintf("%016" PRIx64 "%016" PRIx64 USAGE_SITE_ENDING, random[0], random[1]);
}

int usage_send_to_site(const char *site, const struct usage *usage, struct error *err)
{
    struct stat folder;
    struct output output;
    if (stat(site, &folder) < 0)
        return error_system(err, "%s", site);
    if (folder.st_mode & S_IWOTH && !(folder.st_mode & S_ISVTX))
        return error_set(err, "%s: users could remove each other's files; it needs mode 3733",
                         site);
    char *path = xasprintf("%s/%s", site, basename(usage->site_file));
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    int opened = output_open(&output, path, err);
    umask(mask);
    free(path);
    if (opened < 0)
        return -1;
    fchmod(fileno(output.stream), S_IRUSR | S_IWUSR | (folder.st_mode & S_ISGID ? S_IRGRP : 0));
    return put_and_commit(&output, usage, true, err);
}
