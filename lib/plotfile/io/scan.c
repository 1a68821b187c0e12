#include "plotfile/io/scan.h"

#include "common/error.h"
#include "common/memory.h"
#include "plotfile/io/box.h"

#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024, LONGEST_LINE = 4 * 1024 * 1024 };

void scan_text(struct scanner *scanner, const char *path, const char *field, const char *text,
               struct error *err)
{
    *scanner = (struct scanner){.path = path, .err = err, .field = field, .at = text, .fd = -1};
}

void scan_open(struct scanner *scanner, const char *path, int64_t offset, struct error *err)
{
    struct stat info;
    scan_text(scanner, path, "", "", err);
    scanner->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    scanner->failed = true;
    if (scanner->fd < 0 || fstat(scanner->fd, &info) < 0) {
        error_system(err, "%s", path);
    } else if (!S_ISREG(info.st_mode)) {
        error_set(err, "%s: not a plain file", path);
    } else {
        scanner->failed = false;
        scanner->size = info.st_size;
        scanner->offset = offset;
        scanner->line = offset ? -1 : 0;
        scanner->buffer = xcalloc(1, 1);
        scanner->next = scanner->end = scanner->buffer;
    }
}

int scan_close(struct scanner *scanner)
{
    if (scanner->fd >= 0)
        close(scanner->fd);
    free(scanner->buffer);
    return scanner->failed ? -1 : 0;
}

void scan_fail(struct scanner *scanner, const char *format, ...)
{
    if (scanner->failed)
        return;
    char problem[512];
    va_list args;
    va_start(args, format);
    vsnprintf(problem, sizeof problem, format, args);
    va_end(args);
    for (char *c = problem; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    if (scanner->line > 0)
        error_set(scanner->err, "%s:%" PRId64 ": %s: %s", scanner->path, scanner->line,
                  scanner->field, problem);
    else
        error_set(scanner->err, "%s: %s: %s", scanner->path, scanner->field, problem);
    scanner->failed = true;
    scanner->at = "";
}

/* False at the end of the file. */
static bool refill(struct scanner *scanner)
{
    size_t kept = scanner->end - scanner->next;
    if (kept > LONGEST_LINE) {
        scan_fail(scanner, "the line is longer than %d bytes", LONGEST_LINE);
        return false;
    }
    memmove(scanner->buffer, scanner->next, kept);
    int64_t start = scanner->offset + (int64_t)kept, left = scanner->size - start;
    size_t wanted = left > READ_BYTES ? READ_BYTES : left > 0 ? left : 0;
    if (kept + wanted > scanner->room) {
        scanner->room = 2 * kept + wanted;
        scanner->buffer = xreallocarray(scanner->buffer, scanner->room + 1, 1);
    }
    ssize_t got = pread(scanner->fd, scanner->buffer + kept, wanted, start);
    if (got < 0)
        scan_fail(scanner, "%m");
    scanner->next = scanner->buffer;
    scanner->end = scanner->buffer + kept + (got > 0 ? got : 0);
    return got > 0;
}

static void skip_blanks(struct scanner *scanner)
{
    while (*scanner->at == ' ' || *scanner->at == '\t' || *scanner->at == '\r')
        scanner->at++;
}

void scan_any_line(struct scanner *scanner, const char *field)
{
    if (scanner->failed)
        return;
    scanner->field = field;
    scanner->line += scanner->line >= 0;
    char *stop;
    while (!(stop = memchr(scanner->next, '\n', scanner->end - scanner->next)) && refill(scanner))
        continue;
    if (!stop && scanner->next == scanner->end)
        scan_fail(scanner, "the file ends here; was it cut short?");
    if (scanner->failed)
        return;
    scanner->line_ended = stop;
    stop = stop ? stop : scanner->end;
    *stop = '\0';
    scanner->at = scanner->next;
    scanner->next = stop + scanner->line_ended;
    scanner->offset += scanner->next - scanner->at;
    if (scanner->line == 1)
        scan_accept(scanner, "\xef\xbb\xbf");
    skip_blanks(scanner);
}

void scan_line(struct scanner *scanner, const char *field)
{
    do
        scan_any_line(scanner, field);
    while (!scanner->failed && !*scanner->at);
}

void scan_skip_lines(struct scanner *scanner, const char *field, int64_t count)
{
    for (int64_t i = 0; i < count && !scanner->failed; i++)
        scan_line(scanner, field);
}

void scan_skip_to_end(struct scanner *scanner, int64_t size)
{
    if (scanner->failed || scanner->size - size <= scanner->offset)
        return;
    scanner->offset = scanner->size - size;
    scanner->next = scanner->end;
    scanner->line = -1;
}

void scan_bytes(struct scanner *scanner, void *bytes, size_t size)
{
    if (scanner->failed)
        return;
    if (pread(scanner->fd, bytes, size, scanner->offset) != (ssize_t)size)
        scan_fail(scanner, "the file ends here; was it cut short?");
    scanner->offset += (int64_t)size;
    scanner->next = scanner->end;
    scanner->line = -1;
}

bool scan_accept(struct scanner *scanner, const char *text)
{
    skip_blanks(scanner);
    const char *at = scanner->at;
    while (*text && *at == *text)
        at++, text++;
    if (!*text)
        scanner->at = at;
    return !*text;
}

static void expected(struct scanner *scanner, const char *what)
{
    if (*scanner->at)
        scan_fail(scanner, "expected %s, found '%.30s'", what, scanner->at);
    else
        scan_fail(scanner, "expected %s, but the line ends", what);
}

void scan_expect(struct scanner *scanner, const char *text)
{
    char quoted[64];
    if (scan_accept(scanner, text) || scanner->failed)
        return;
    snprintf(quoted, sizeof quoted, "'%s'", text);
    expected(scanner, quoted);
}

int64_t scan_integer(struct scanner *scanner, int64_t min, int64_t max)
{
    enum { MOST_DIGITS = 18 };
    skip_blanks(scanner);
    const char *digits = scanner->at + (*scanner->at == '-'), *stop = digits;
    int64_t value = 0;
    while (*stop >= '0' && *stop <= '9' && stop - digits < MOST_DIGITS)
        value = value * 10 + (*stop++ - '0');
    if (digits != scanner->at)
        value = -value;

    if (stop == digits || *stop == '.' || (unsigned char)*stop >= 'A')
        expected(scanner, "a whole number");
    else if (*stop >= '0' && *stop <= '9')
        scan_fail(scanner, "'%.30s' is too large", scanner->at);
    else if (min == max && value != min)
        scan_fail(scanner, "expected %" PRId64 ", found %" PRId64, min, value);
    else if (value < min || value > max)
        scan_fail(scanner, "%" PRId64 " is not from %" PRId64 " to %" PRId64, value, min, max);
    else
        scanner->at = stop;
    return scanner->failed ? min : value;
}

int64_t scan_integer_line(struct scanner *scanner, const char *field, int64_t min, int64_t max)
{
    scan_line(scanner, field);
    int64_t value = scan_integer(scanner, min, max);
    skip_blanks(scanner);
    if (*scanner->at)
        expected(scanner, "one number alone");
    return value;
}

/* A program that uses the library may have a decimal comma. */
static locale_t plain_numbers;

static void make_plain_numbers(void)
{
    plain_numbers = newlocale(LC_NUMERIC_MASK, "C", NULL);
}

double scan_real(struct scanner *scanner)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_numbers);
    char *stop;
    skip_blanks(scanner);
    double value = strtod_l(scanner->at, &stop, plain_numbers);
    if (stop == scanner->at || !strchr(" \t\r", *stop))
        expected(scanner, "a number");
    else
        scanner->at = stop;
    return value;
}

int64_t scan_count(struct scanner *scanner, int64_t max, int bytes_each)
{
    int64_t count = scan_integer(scanner, 0, max);
    if (count > (scanner->size - scanner->offset) / bytes_each)
        scan_fail(scanner,
                  "%" PRId64 " is more than the rest of the file can hold; was it cut short?",
                  count);
    return scanner->failed ? 0 : count;
}

void scan_cell(struct scanner *scanner, int *dim, int32_t cell[3])
{
    int count = 0;
    cell[0] = cell[1] = cell[2] = 0;
    scan_expect(scanner, "(");
    do
        cell[count++] = (int32_t)scan_integer(scanner, -BOX_INDEX_LIMIT, BOX_INDEX_LIMIT);
    while (count < 3 && scan_accept(scanner, ","));
    scan_expect(scanner, ")");
    if (*dim == 0)
        *dim = count;
    if (count != *dim)
        scan_fail(scanner, "%d indices where the dimension is %d", count, *dim);
}

void scan_box(struct scanner *scanner, int *dim, struct plotfile_box *box, int32_t nodal[3])
{
    scan_expect(scanner, "(");
    scan_cell(scanner, dim, box->lo);
    scan_cell(scanner, dim, box->hi);
    scan_cell(scanner, dim, nodal);
    scan_expect(scanner, ")");
    for (int axis = 0; axis < 3; axis++)
        if (box->lo[axis] > box->hi[axis] || (nodal[axis] & ~1))
            scan_fail(scanner, "%s is not a box", box_text(box, nodal, *dim).text);
}

char *scan_rest(struct scanner *scanner)
{
    skip_blanks(scanner);
    size_t length = strlen(scanner->at);
    while (length && strchr(" \t\r", scanner->at[length - 1]))
        length--;
    return xstrndup(scanner->at, length);
}
