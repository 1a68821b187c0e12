/* columns.h: a table, described once. The renderers in output/table write it as text, JSON, CSV
 * and HTML.
 *
 *     static const struct column columns[] = {
 *         {"name", "Name", FIELD(struct job, name)},
 *         {"wall_s", "Wall", FIELD(struct job, wall_s), UNIT_SECONDS},
 *         {NULL, "Cost", COMPUTED(CELL_REAL, cost_of)},
 *         {0}};
 *     struct data_table table = {columns, ROWS(jobs, job_count)};
 */
#ifndef RANKWISE_COMMON_COLUMNS_H
#define RANKWISE_COMMON_COLUMNS_H

#include "common/rankset.h"
#include "common/spread.h"
#include "common/text.h"

#include <stdbool.h>
#include <stddef.h>

/* A description gives what it needs, in order, and leaves the rest zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

enum table_format { IN_TEXT = 1, IN_HTML = 2, IN_JSON = 4, IN_CSV = 8 };

enum cell_type {
    CELL_UNKNOWN, /* null, or a dash */
    CELL_ABSENT,  /* no key at all, or a blank */
    CELL_TEXT,
    CELL_FLAG,
    CELL_COUNT,
    CELL_INDEX, /* a signed field, which gives a count, or is unknown if it is below 0 */
    CELL_REAL,  /* unknown unless it is finite */
    CELL_SPREAD,
    CELL_RANKS,
    CELL_ROWS,   /* for JSON and CSV: a table inside the row, with the columns `inner` */
    CELL_OBJECT, /* for JSON: one such row */
    CELL_DRAWN,  /* for HTML: the page draws it */
};

enum unit {
    UNIT_NONE,
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_RANK,
    UNIT_SHARE, /* a fraction of 1, which people see as a percentage */
    UNIT_PART,  /* a share that is mostly 0, so that text rounds it and leaves out the least */
};

enum column_flag {
    /* What the table is about. Rows are sorted and runs compared by it, and people see a spread
     * with its share of the whole, minimum, average and maximum. Others show only their maximum. */
    COLUMN_MAIN = 1 << 0,
    COLUMN_BALANCE = 1 << 1, /* JSON adds the spread's slowest_rank and imbalance_percent */
    COLUMN_CODE = 1 << 2,    /* HTML: in fixed-width type */
    COLUMN_BAR = 1 << 3,     /* HTML: beside a bar of its share, or its part of the whole */
    COLUMN_SPARSE = 1 << 4,  /* text has a dash for 0, and CSV no row for an empty spread */
    /* What a profile's CSV says of the spreads after it. The first of each holds for all before. */
    COLUMN_NAME = 1 << 5,
    COLUMN_PLACE = 1 << 6,
    COLUMN_CALLS = 1 << 7,
    COLUMN_BYTES = 1 << 8,
    COLUMN_MATCH = 1 << 9,  /* finds the same row in another run, if COLUMN_NAME will not do */
    COLUMN_EXACT = 1 << 10, /* CSV has all of a real's digits */
};

struct cell {
    enum cell_type type;
    union {
        const char *text;
        uint64_t count; /* or the flag */
        double real;
        const struct spread *spread;
        const struct rankset *ranks;
        struct {
            const void *rows;
            size_t row_size, row_count;
        };
    };
    double whole;     /* what a spread is a share of, if that is not the table's */
    const char *tint; /* of its bar: "compute" (or NULL), "mpi" or "io" */
    void *owned;      /* whoever asked for the cell frees this */
};

struct cell_at {
    const void *row;
    const struct column *column;
    const struct data_table *table;
};

/* An array of them ends with {0}. */
struct column {
    const char *key;     /* with one, it is in JSON and CSV */
    const char *heading; /* with one, it is in text and HTML */
    struct {
        enum cell_type type;
        uint32_t offset, size;
        struct cell (*get)(struct cell_at at);
    } source; /* FIELD, COMPUTED or FIELD_VIA */
    enum unit unit;
    uint32_t flags;
    uint32_t only;            /* if not 0, the formats that it is in */
    int width;                /* in text, at least; 0 suits its type */
    const char *format;       /* printf's, for people, of a real; a share is given in percent */
    const char *html_heading; /* if that differs */
    const char *tint;         /* unless the cell has one */
    const struct column *inner;
    const char *inner_name; /* of that table in CSV */
};

// clang-format off
#define CELL_TYPE_OF(value) _Generic((value),                                                      \
    char *: CELL_TEXT, const char *: CELL_TEXT, bool: CELL_FLAG, double: CELL_REAL,                \
    uint32_t: CELL_COUNT, uint64_t: CELL_COUNT, int32_t: CELL_INDEX, int64_t: CELL_INDEX,          \
    struct spread: CELL_SPREAD, struct rankset: CELL_RANKS)
/* A member of the row; what GET makes of it, with cell_of_field; and what GET works out. */
#define FIELD(row, member) FIELD_VIA(row, member, NULL)
#define FIELD_VIA(row, member, get)                                                                \
    {CELL_TYPE_OF(((row *)0)->member), offsetof(row, member), sizeof((row *)0)->member, get}
#define COMPUTED(type, get) {type, 0, 0, get}
// clang-format on

struct data_table {
    const struct column *columns;
    const void *rows;
    size_t row_size, count;
    size_t left_out; /* further rows that there was no room for */
    double whole;    /* what the main column's shares are of */
    enum table_format format;
    size_t most; /* the rows that there is room for; see table_cut */
    const char *title, *lead, *footer;
    const void *context; /* for the columns' functions */
    bool in_order;       /* otherwise text has the columns of text last */
    void **owned;
    size_t owned_count;
};

#define ROWS(items, count) (items), sizeof *(items), (count)
#define TABLE_SET_ROWS(table, items, item_count)                                                   \
    ((table)->rows = (items), (table)->row_size = sizeof *(items), (table)->count = (item_count))

/* BLOCK, which table_clear will free. */
void *table_own(struct data_table *table, void *block);
void table_clear(struct data_table *table);
/* Leave out the rows past `most`. */
void table_cut(struct data_table *table);

static inline const void *table_row(const struct data_table *table, size_t index)
{
    return (const char *)table->rows + index * table->row_size;
}

/* The caller frees its `owned`. */
struct cell table_cell(const struct data_table *table, const struct column *column,
                       const void *row);
/* The table in CELL, which COLUMN of OUTER gave. It borrows everything. */
struct data_table table_inside(const struct data_table *outer, const struct column *column,
                               const struct cell *cell);

bool column_is_in(const struct column *column, enum table_format format);
/* The first that has any of FLAGS, or NULL. */
const struct column *column_with(const struct column *columns, uint32_t flags);

/* For the columns' functions. NULL and NaN give unknown cells. */
struct cell cell_of_field(struct cell_at at);
struct cell cell_string(const char *text);
struct cell cell_owned_string(char *text);
struct cell cell_count(uint64_t count);
struct cell cell_real(double real);
struct cell cell_share(double part, double whole); /* 0 of nothing */
struct cell cell_rows(const void *rows, size_t row_size, size_t count);
#define CELL_IS_UNKNOWN ((struct cell){CELL_UNKNOWN})
#define CELL_IS_ABSENT ((struct cell){CELL_ABSENT})

/* A count or a real; of a spread, the average; otherwise 0. */
double cell_number(const struct cell *cell);
/* VALUE for people, in COLUMN's unit and format. */
struct figure column_figure(const struct column *column, double value);
struct figure text_share(double part, double whole); /* "12.3%" */

#endif
