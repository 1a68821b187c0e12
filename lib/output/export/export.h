/* export.h: the formats that a run can be written in. Each is one file here and one table row. */
#ifndef RANKWISE_OUTPUT_EXPORT_EXPORT_H
#define RANKWISE_OUTPUT_EXPORT_EXPORT_H

#include "output/text/print.h"

enum export_need {
    NEEDS_PROFILE = 1 << 0,
    NEEDS_SAMPLES = 1 << 1, /* a profile without them is refused */
    NEEDS_LINE_COSTS = 1 << 2,
    NEEDS_RANKS = 1 << 3, /* reads the saved ranks itself, so an import is refused */
};

struct export_source {
    const struct run_files *run;   /* NULL for an import */
    const struct profile *profile; /* NULL without NEEDS_PROFILE */
    struct print_options print;
};

typedef int export_writer(FILE *out, const struct export_source *source, struct error *err);

struct export_format {
    const char *name;
    const char *extension; /* an output file with this one needs no --format */
    uint32_t needs;
    export_writer *write;
    void (*write_comparison)(FILE *out, const struct run_comparison *comparison); /* may be NULL */
};

extern const struct export_format export_formats[];
extern const char *const export_format_names[]; /* in the same order; ends with NULL */

/* The format that PATH's extension stands for, or else text. */
const struct export_format *export_format_of(const char *path);

export_writer export_text, export_json, export_csv, export_callgrind, export_folded, export_flame,
    export_chrome;
void export_json_comparison(FILE *out, const struct run_comparison *comparison);
void export_csv_comparison(FILE *out, const struct run_comparison *comparison);

#endif
