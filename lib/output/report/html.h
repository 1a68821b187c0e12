/* html.h: the parts that every page is made of. Text from a run only ever goes through
 * html_text and the cells; format strings and titles are our own markup. */
#ifndef RANKWISE_OUTPUT_REPORT_HTML_H
#define RANKWISE_OUTPUT_REPORT_HTML_H

#include "common/columns.h"
#include "common/file.h"

#include <stdbool.h>
#include <stdint.h>

struct rankset;

enum { HTML_MOST_ROWS = 200, HTML_LONGEST_NAME = 200, HTML_LONGEST_SENTENCE = 2000 };

/* Begin FOLDER/report.html, and its head: NAME, the OUTCOME as a badge, and the SENTENCE on it. */
int html_open(struct output *page, const char *folder, const char *name, const char *outcome,
              const char *sentence, struct error *err);
void html_end_head(FILE *out);
int html_close(struct output *page, struct error *err);
/* The same for a page on any stream. */
int html_begin_page(FILE *out, const char *name, const char *outcome, const char *sentence,
                    struct error *err);
int html_end_page(FILE *out, struct error *err);

/* At most MOST bytes of TEXT, which may be NULL; an ellipsis stands for the middle of a longer one.
 * What looks like a secret is masked. */
void html_text(FILE *out, const char *text, size_t most);
/* The same for a TEXT that may end in "halo.c:88", which is set off and kept whole. */
void html_located(FILE *out, const char *text, size_t most);
/* A sentence of TEXT. STYLE is a class in report.css. */
void html_paragraph(FILE *out, const char *style, const char *text);
/* As html_text, for a VALUE that stands apart from its NAME, which may give it away as a secret. */
void html_value(FILE *out, const char *name, const char *value, size_t most);
/* TEXT as a link to the report in FOLDER, unless the link would hold a secret. */
void html_link(FILE *out, const char *folder, const char *text);
/* The address of a sweep's CSV: the data itself, unless that is large or holds a secret. */
void html_csv_href(FILE *out, const char *csv, size_t size);
void html_date(FILE *out, int64_t unix_ms);              /* to the minute, in UTC */
void html_ranks(FILE *out, const struct rankset *ranks); /* "ranks 0-3" */
void html_data_url(FILE *out, const char *type, const void *bytes, size_t size);

/* LEAD, which may be NULL, says how to read the section. */
void html_section(FILE *out, const char *id, const char *title, const char *lead);
void html_end_section(FILE *out);

void html_notes(FILE *out, char *const *notes, size_t count);

/* One figure in large type, inside <div class=tiles>. */
void html_tile(FILE *out, const char *label, const char *figure, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* DRAW, which may be NULL, writes the <td> of each CELL_DRAWN. */
void html_put_table(FILE *out, struct data_table table, void (*draw)(FILE *out, struct cell_at at));

/* For tables that are written by hand. COLUMNS is "<Name|Calls": headings, with < before those of
 * text. */
void html_table(FILE *out, const char *columns);
void html_headings(FILE *out, const char *columns); /* more of them */
void html_row(FILE *out, size_t index);
/* With fewer SHOWN than there are ROWS, it says so. */
void html_end_table(FILE *out, size_t shown, size_t rows);
size_t html_row_limit(size_t rows);

/* Begin the cell that TEXT, which may be NULL, will go in. A short one is not wrapped. */
void html_text_cell(FILE *out, const char *text, bool is_code);
/* Each carries the value that its column sorts by. A figure of 0 or NaN shows as a dash. */
void td_text(FILE *out, const char *text);
void td_outcome(FILE *out, const char *outcome); /* as a badge */
void td_code(FILE *out, const char *text);
void td_figure(FILE *out, double value, const char *text);
void td_count(FILE *out, uint64_t count);
void td_rank(FILE *out, int32_t rank);
void td_seconds(FILE *out, double seconds);
void td_bytes(FILE *out, double bytes);
void td_percent(FILE *out, double part, double whole);

#endif
