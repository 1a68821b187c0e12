/* draft.h: a plotfile being written, from the inside. */
#ifndef RANKWISE_PLOTFILE_IO_DRAFT_H
#define RANKWISE_PLOTFILE_IO_DRAFT_H

#include "rankwise_plotfile.h"

#include <stdio.h>

struct output;

/* One box's record: a line of text, then its values. */
struct record {
    int64_t offset;
    int32_t file, line_length;
};

struct plotfile_draft {
    const struct plotfile_mesh *mesh;
    struct plotfile_storage storage;
    char *folder;
    char *path;              /* the final name; NULL once committed, and in those that joined */
    struct record **records; /* by level and box */
    char line_end[16];       /* of every record's line */
};

enum { RECORD_LINE_BYTES = 256 };

/* The line that starts a box's record. Returns its length. */
int draft_record_line(const struct plotfile_draft *draft, int level, size_t box,
                      char line[RECORD_LINE_BYTES]);

/* A plotfile of particles alone has boxes but no variables, so nobody writes to its records. */
int draft_write_empty_records(const struct plotfile_draft *draft, struct error *err);

/* output_open for a file of the draft. */
int draft_open_output(const struct plotfile_draft *draft, struct output *output, struct error *err,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));

/* As plotfile_draft_commit, for ranges that may be too many to hold in memory. */
int draft_commit(struct plotfile_draft *draft, FILE *ranges, struct error *err);
int draft_write_headers(const struct plotfile_draft *draft, FILE *ranges, struct error *err);

#endif
