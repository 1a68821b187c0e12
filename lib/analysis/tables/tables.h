/* tables.h: the tables of a profile. Each is a plug-in that says how it merges and what its columns
 * are; text, JSON, CSV, comparisons and the report follow. See
 * share/doc/internals/adding-a-table.md. */
#ifndef RANKWISE_ANALYSIS_TABLES_TABLES_H
#define RANKWISE_ANALYSIS_TABLES_TABLES_H

#include "analysis/profile/profile.h"
#include "common/columns.h"

struct merger;

/* Any member may be left out. One with no columns can still compare ranks, and report findings. */
struct profile_table {
    const char *key;          /* with one, it is in JSON and CSV */
    const char *section;      /* with one, it is in the text and the report, and --show knows it */
    const char *title;        /* of that section */
    const char *if_empty;     /* a sentence, for whoever asks for the section */
    const char *report_title; /* if that differs */
    const char *report_lead;  /* a sentence on how to read it */
    const struct column *columns;
    bool one_row; /* JSON has an object and not an array, or null; CSV has each of its figures */
    struct {
        const char *kind;  /* with one, --diff and --scaling compare the main column */
        const char *title; /* if that differs */
        uint32_t position; /* among the kinds, from 1; those with none follow */
    } compared;

    size_t row_size;   /* for merge_row */
    size_t state_size; /* for merge_state */
    /* Called for each rank that the runtime ran in, in no fixed order; merger.h has its tools. */
    void (*add_rank)(struct merger *merger);
    /* Called once after the last rank, when the tables above it are complete. Then the spreads in
     * merge_row's rows are ended, and the rows sorted by the main column. */
    void (*end)(struct merger *merger);
    /* Called when all tables are complete, to look for findings. */
    void (*find)(struct profile *profile, const struct merged_table *merged);
    void (*clear)(struct merged_table *merged); /* free what the rows and the state point to */
    struct {
        enum table table;
        const char *records, *effect; /* "N RECORDS had no room, on M of the ranks; EFFECT." */
    } if_full;

    /* Give TABLE other rows than merge_row's, or choose among them for its format and `most`. */
    void (*list)(const struct profile *profile, struct data_table *table);
};

#define PROFILE_TABLE(name) extern const struct profile_table name##_table;
#include "analysis/tables/tables.def"
#undef PROFILE_TABLE

extern const struct profile_table *const profile_tables[]; /* ends with NULL */

enum { USUAL_ROWS = 10 }; /* of a table in text */

/* At most MOST of TYPE's rows, for FORMAT. Its context is PROFILE. The caller clears it. */
struct data_table profile_list(const struct profile *profile, const struct profile_table *type,
                               enum table_format format, size_t most);

/* The run as a whole, as one row. */
struct data_table profile_overview(const struct profile *profile);
struct data_table findings_list(const struct finding *findings, size_t count);

/* The columns of a struct frame in the row: function, file, line and module for JSON, and
 * "relax at heat.c:88" elsewhere. FRAME_KEYS is the first part alone. */
// clang-format off
#define FRAME_KEYS(row, member)                                                                    \
    {"function", NULL, FRAME_AT(row, member, CELL_TEXT, frame_function_cell)},                     \
    {"file", NULL, FRAME_AT(row, member, CELL_TEXT, frame_file_cell)},                             \
    {"line", NULL, FRAME_AT(row, member, CELL_COUNT, frame_line_cell)},                            \
    {"module", NULL, FRAME_AT(row, member, CELL_TEXT, frame_module_cell)}
#define FRAME_COLUMNS(row, member, heading)                                                        \
    FRAME_KEYS(row, member),                                                                       \
    {NULL, heading, FRAME_AT(row, member, CELL_TEXT, frame_phrase_cell),                           \
     .flags = COLUMN_NAME | COLUMN_CODE},                                                          \
    {NULL, NULL, FRAME_AT(row, member, CELL_TEXT, frame_match_cell), .flags = COLUMN_MATCH}
#define FRAME_AT(row, member, type, get) {type, offsetof(row, member), 0, get}
// clang-format on
struct cell frame_function_cell(struct cell_at at), frame_file_cell(struct cell_at at),
    frame_line_cell(struct cell_at at), frame_module_cell(struct cell_at at),
    frame_phrase_cell(struct cell_at at), frame_match_cell(struct cell_at at);

/* A spread whose bar has the colour of what most of it was. */
struct cell tinted_cell(const struct spread *time_s, double mpi_s, double blocked_s);

extern const struct column zone_columns[];

#endif
