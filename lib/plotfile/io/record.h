/* record.h: the text at the start of a FAB, and the old FABs that are text throughout. */
#ifndef RANKWISE_PLOTFILE_IO_RECORD_H
#define RANKWISE_PLOTFILE_IO_RECORD_H

#include "plotfile/io/scan.h"
#include "plotfile/io/source.h"

enum { RECORD_HEAD_BYTES = 320 };

struct record_head {
    enum encoding encoding;
    int dim; /* set this, or 0 if it is not known */
    struct plotfile_box box;
    int32_t nodal[3];
    int variable_count;
    int length;
};

/* Parse the head at the start of SIZE BYTES, which are from byte OFFSET of PATH. */
int record_parse_head(struct record_head *head, const char *bytes, size_t size, const char *path,
                      int64_t offset, struct error *err);
/* The same, from the file. */
int record_read_head(struct record_head *head, const char *path, int64_t offset, struct error *err);

enum encoding record_scan_descriptor(struct scanner *scanner);

/* All the values of a record in ENCODING_TEXT or ENCODING_BYTE that start at byte OFFSET of PATH,
 * for the caller to free. */
double *record_decode(const struct record_head *head, const char *path, int64_t offset,
                      struct error *err);

#endif
