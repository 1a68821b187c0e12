/* scan.h: AMReX's text headers, a line at a time, however large they are.
 * The first failure is described and sticks; later calls do nothing and return harmless values. */
#ifndef RANKWISE_PLOTFILE_IO_SCAN_H
#define RANKWISE_PLOTFILE_IO_SCAN_H

#include "rankwise_plotfile.h"

struct scanner {
    const char *path;
    struct error *err;
    bool failed;
    const char *field; /* what this line holds, for messages */
    const char *at;    /* the rest of this line */
    int64_t line;
    bool line_ended; /* by a newline, and not by the end of the file */

    int fd;
    int64_t size;
    int64_t offset; /* in the file, of the next line */
    char *buffer, *next, *end;
    size_t room;
};

/* Start at byte OFFSET of PATH, which must outlive the scanner. Close it even if this fails. */
void scan_open(struct scanner *scanner, const char *path, int64_t offset, struct error *err);
/* Scan one line that is in memory already. It need not be closed. */
void scan_text(struct scanner *scanner, const char *path, const char *field, const char *text,
               struct error *err);
/* Returns -1 if anything failed. */
int scan_close(struct scanner *scanner);

void scan_fail(struct scanner *scanner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Go to the next line; scan_line passes over blank ones. */
void scan_any_line(struct scanner *scanner, const char *field);
void scan_line(struct scanner *scanner, const char *field);
void scan_skip_lines(struct scanner *scanner, const char *field, int64_t count);
/* Pass over all but the last SIZE bytes, after which lines have no numbers. */
void scan_skip_to_end(struct scanner *scanner, int64_t size);
/* The SIZE bytes after this line. */
void scan_bytes(struct scanner *scanner, void *bytes, size_t size);

/* From this line. */
bool scan_accept(struct scanner *scanner, const char *text);
void scan_expect(struct scanner *scanner, const char *text);
int64_t scan_integer(struct scanner *scanner, int64_t min, int64_t max);
double scan_real(struct scanner *scanner);
/* How many things follow, which the rest of the file must have BYTES_EACH for. */
int64_t scan_count(struct scanner *scanner, int64_t max, int bytes_each);
/* "(1,2)". If *DIM is 0, it is set. */
void scan_cell(struct scanner *scanner, int *dim, int32_t cell[3]);
void scan_box(struct scanner *scanner, int *dim, struct plotfile_box *box, int32_t nodal[3]);
/* The rest of the line without its outer blanks, for the caller to free. */
char *scan_rest(struct scanner *scanner);

/* A line that holds one integer, and is checked to hold no more. */
int64_t scan_integer_line(struct scanner *scanner, const char *field, int64_t min, int64_t max);

#endif
