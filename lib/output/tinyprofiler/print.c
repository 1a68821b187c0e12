#include "output/tinyprofiler/print.h"

#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FIGURE_WIDTH = 11, PERCENT_WIDTH = 8, SLOWEST_WIDTH = 9 };

struct sheet {
    FILE *out;
    const struct spread *wall_s;
    bool with_slowest;
    struct zone_row *rows; /* copies */
    size_t count;
    int name_width, calls_width;
};

static void fold(struct spread *into, const struct spread *spread)
{
    into->min += spread->min;
    into->avg += spread->avg;
    into->max += spread->max;
    into->max_rank = -1;
}

/* The rows are in falling order of inclusive time. */
static void fold_smallest(struct sheet *sheet, double limit_s, size_t most_rows)
{
    struct zone_row other = {.name = "Other", .folded = true};
    size_t named = sheet->count;
    while (named && ((most_rows && named > most_rows) ||
                     other.inclusive_s.max + sheet->rows[named - 1].inclusive_s.max < limit_s)) {
        const struct zone_row *row = &sheet->rows[--named];
        other.calls += row->calls;
        fold(&other.inclusive_s, &row->inclusive_s);
        fold(&other.exclusive_s, &row->exclusive_s);
    }
    if (sheet->count - named < 2)
        return;
    sheet->rows[named] = other;
    sheet->count = named + 1;
}

/* TinyProfiler gives the average, rounded down; but a zone that was entered never shows 0. */
static uint64_t calls_per_rank(const struct sheet *sheet, const struct zone_row *row)
{
    uint64_t ranks = sheet->wall_s->count > 0 ? (uint64_t)sheet->wall_s->count : 1;
    return row->calls < ranks ? row->calls > 0 : row->calls / ranks;
}

static void measure(struct sheet *sheet)
{
    sheet->name_width = (int)strlen("Name");
    sheet->calls_width = (int)strlen("NCalls") + 2;
    for (size_t i = 0; i < sheet->count; i++) {
        int name = (int)strlen(sheet->rows[i].name);
        int calls = snprintf(NULL, 0, "  %" PRIu64, calls_per_rank(sheet, &sheet->rows[i]));
        sheet->name_width = name > sheet->name_width ? name : sheet->name_width;
        sheet->calls_width = calls > sheet->calls_width ? calls : sheet->calls_width;
    }
}

static void print_rule(const struct sheet *sheet)
{
    int width = sheet->name_width + sheet->calls_width + 3 * FIGURE_WIDTH + PERCENT_WIDTH +
                (sheet->with_slowest ? SLOWEST_WIDTH + FIGURE_WIDTH : 0);
    while (width--)
        fputc('-', sheet->out);
    fputc('\n', sheet->out);
}

static void print_row(const struct sheet *sheet, const struct zone_row *row,
                      const struct spread *time_s)
{
    FILE *out = sheet->out;
    char *name = xstrdup(row->name);
    text_make_printable(name);
    fputs(name, out);
    free(name);
    fprintf(out, "%*" PRIu64, sheet->name_width - (int)strlen(row->name) + sheet->calls_width,
            calls_per_rank(sheet, row));
    fprintf(out, "%*.4g%*.4g%*.4g %*.2f%%", FIGURE_WIDTH, time_s->min, FIGURE_WIDTH, time_s->avg,
            FIGURE_WIDTH, time_s->max, PERCENT_WIDTH - 2,
            sheet->wall_s->max > 0 ? 100 * time_s->max / sheet->wall_s->max : 0);
    if (sheet->with_slowest) {
        if (time_s->max_rank < 0)
            fprintf(out, "%*s", SLOWEST_WIDTH, "-");
        else
            fprintf(out, "%*d", SLOWEST_WIDTH, time_s->max_rank);
        fprintf(out, "%*.1f%%", FIGURE_WIDTH - 1, spread_imbalance(time_s));
    }
    fputc('\n', out);
}

static void print_table(const struct sheet *sheet, bool inclusive)
{
    const char *kind = inclusive ? "Incl." : "Excl.";
    qsort(sheet->rows, sheet->count, sizeof *sheet->rows,
          inclusive ? zone_by_inclusive : zone_by_exclusive);
    fputc('\n', sheet->out);
    print_rule(sheet);
    fprintf(sheet->out, "%-*s%*s  %s Min  %s Avg  %s Max   Max %%%s\n", sheet->name_width, "Name",
            sheet->calls_width, "NCalls", kind, kind, kind,
            sheet->with_slowest ? "  Slowest  Imbalance" : "");
    print_rule(sheet);
    for (const struct zone_row *row = sheet->rows; row < sheet->rows + sheet->count; row++)
        print_row(sheet, row, inclusive ? &row->inclusive_s : &row->exclusive_s);
    print_rule(sheet);
}

void zone_table_print(FILE *out, const struct zone_table *table, const struct zone_layout *layout)
{
    if (!layout->without_total)
        fprintf(
            out,
            "TinyProfiler total time across processes [min...avg...max]: %.4g ... %.4g ... %.4g\n",
            table->wall_s.min, table->wall_s.avg, table->wall_s.max);
    if (table->count == 0)
        return;
    struct sheet sheet = {.out = out,
                          .wall_s = &table->wall_s,
                          .with_slowest = layout->with_slowest,
                          .rows = xcalloc(table->count, sizeof *sheet.rows),
                          .count = table->count};
    memcpy(sheet.rows, table->rows, table->count * sizeof *sheet.rows);
    qsort(sheet.rows, sheet.count, sizeof *sheet.rows, zone_by_inclusive);
    fold_smallest(&sheet, layout->other_percent / 100 * table->wall_s.max, layout->most_rows);
    measure(&sheet);
    print_table(&sheet, false);
    print_table(&sheet, true);
    free(sheet.rows);
}
