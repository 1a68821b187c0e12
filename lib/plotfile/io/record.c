#include "plotfile/io/record.h"

#include "common/error.h"
#include "common/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* "(N, (a b c))". Returns N. */
static int scan_list(struct scanner *scanner, int items[8])
{
    scan_expect(scanner, "(");
    int count = (int)scan_integer(scanner, 1, 8);
    scan_expect(scanner, ",");
    scan_expect(scanner, "(");
    for (int i = 0; i < count; i++)
        items[i] = (int)scan_integer(scanner, 0, INT32_MAX);
    scan_expect(scanner, "))");
    return count;
}

enum encoding record_scan_descriptor(struct scanner *scanner)
{
    static const struct {
        int format[8], order[8];
    } known[] = {
        [ENCODING_FLOAT64] = {{64, 11, 52, 0, 1, 12, 0, 1023}, {8, 7, 6, 5, 4, 3, 2, 1}},
        [ENCODING_FLOAT32] = {{32, 8, 23, 0, 1, 9, 0, 127}, {4, 3, 2, 1}},
        [ENCODING_FLOAT64_BIG] = {{64, 11, 52, 0, 1, 12, 0, 1023}, {1, 2, 3, 4, 5, 6, 7, 8}},
        [ENCODING_FLOAT32_BIG] = {{32, 8, 23, 0, 1, 9, 0, 127}, {1, 2, 3, 4}},
    };
    int format[8] = {0}, order[8] = {0};
    scan_expect(scanner, "(");
    scan_list(scanner, format);
    scan_expect(scanner, ",");
    scan_list(scanner, order);
    scan_expect(scanner, ")");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (memcmp(format, known[i].format, sizeof format) == 0 &&
            memcmp(order, known[i].order, sizeof order) == 0)
            return i;
    scan_fail(scanner, "the number format is not IEEE float32 or float64 in a known byte order");
    return ENCODING_FLOAT64;
}

/* "KIND PRECISION MACHINE" and a newline. */
static enum encoding scan_old_kind(struct scanner *scanner)
{
    enum { KIND_TEXT = 0, KIND_IEEE = 1, KIND_BYTE = 4 };
    int64_t kind = scan_integer(scanner, 0, INT32_MAX), wide = scan_integer(scanner, 0, 1);
    scanner->at = strchrnul(scanner->at, '\n');
    scan_expect(scanner, "\n");
    if (kind == KIND_IEEE)
        return wide ? ENCODING_FLOAT64_BIG : ENCODING_FLOAT32_BIG;
    if (kind != KIND_TEXT && kind != KIND_BYTE)
        scan_fail(scanner, "kind %" PRId64 " does not tell its byte order", kind);
    return kind == KIND_TEXT ? ENCODING_TEXT : ENCODING_BYTE;
}

int record_parse_head(struct record_head *head, const char *bytes, size_t size, const char *path,
                      int64_t offset, struct error *err)
{
    static const char usual[] = "FAB ((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))";
    char text[RECORD_HEAD_BYTES + 1];
    size = size < RECORD_HEAD_BYTES ? size : RECORD_HEAD_BYTES;
    memcpy(text, bytes, size);
    text[size] = '\0';

    struct scanner scanner;
    scan_text(&scanner, "", "", text, err);
    if (size >= sizeof usual && memcmp(text, usual, sizeof usual - 1) == 0) {
        head->encoding = ENCODING_FLOAT64;
        scanner.at += sizeof usual - 1;
    } else {
        scan_expect(&scanner, "FAB");
        head->encoding =
            scan_accept(&scanner, ":") ? scan_old_kind(&scanner) : record_scan_descriptor(&scanner);
    }
    scan_box(&scanner, &head->dim, &head->box, head->nodal);
    head->variable_count = (int)scan_integer(&scanner, 0, MOST_VARIABLES);
    scan_expect(&scanner, "\n");
    if (scanner.failed) {
        struct error cause = *err;
        return error_set(err, "%s: the FAB header at byte %" PRId64 ": %s", path, offset,
                         cause.text + strspn(cause.text, ": "));
    }
    head->length = (int)(scanner.at - text);
    return 0;
}

int record_read_head(struct record_head *head, const char *path, int64_t offset, struct error *err)
{
    char bytes[RECORD_HEAD_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : pread(fd, bytes, sizeof bytes, offset);
    if (got < 0)
        error_system(err, "%s", path);
    if (got == 0)
        error_set(err, "%s: no FAB header at byte %" PRId64 ", which is past the end", path,
                  offset);
    if (fd >= 0)
        close(fd);
    return got <= 0 ? -1 : record_parse_head(head, bytes, got, path, offset, err);
}

/* A line for each cell: its index, then every variable. */
static void decode_text(struct scanner *scanner, const struct record_head *head, double *values)
{
    int64_t cells = box_cells(&head->box);
    int dim = head->dim;
    for (int64_t i = 0; i < cells && !scanner->failed; i++) {
        int32_t found[3], due[3];
        scan_line(scanner, "a cell of a text FAB");
        scan_cell(scanner, &dim, found);
        box_cell_at(&head->box, i, due);
        if (memcmp(found, due, sizeof due) != 0)
            scan_fail(scanner, "expected cell %s", cell_text(due, dim).text);
        for (int variable = 0; variable < head->variable_count; variable++)
            values[variable * cells + i] = scan_real(scanner);
        if (!scanner->line_ended)
            scan_fail(scanner, "the line has no end; was the file cut short?");
    }
}

/* For each variable: its range, the number of cells, and a byte for each. */
static void decode_bytes(struct scanner *scanner, const struct record_head *head, double *values)
{
    int64_t cells = box_cells(&head->box);
    unsigned char *bytes = xcalloc(cells, 1);
    for (int variable = 0; variable < head->variable_count && !scanner->failed; variable++) {
        scan_line(scanner, "the range of an 8-bit FAB");
        double min = scan_real(scanner), step = (scan_real(scanner) - min) / 255;
        scan_integer_line(scanner, "the size of an 8-bit FAB", cells, cells);
        scan_bytes(scanner, bytes, cells);
        for (int64_t i = 0; i < cells; i++)
            *values++ = min + bytes[i] * step;
    }
    free(bytes);
}

double *record_decode(const struct record_head *head, const char *path, int64_t offset,
                      struct error *err)
{
    double *values = xcalloc(box_cells(&head->box) * head->variable_count, sizeof *values);
    struct scanner scanner;
    scan_open(&scanner, path, offset, err);
    (head->encoding == ENCODING_TEXT ? decode_text : decode_bytes)(&scanner, head, values);
    if (scan_close(&scanner) == 0)
        return values;
    free(values);
    return NULL;
}
