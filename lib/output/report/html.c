#include "output/report/html.h"

#include "common/base64.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/rankset.h"
#include "common/text.h"
#include "output/report/secrets.h"
#include "rundir/folder/files.h"
#include "rundir/status/status.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Without indentation or lines of comment, which would be a tenth of a small page. */
static int put_asset(FILE *out, const char *name, struct error *err)
{
    char *path = layout_find(name, err), *text = path ? file_read(path, 1 << 20, NULL, err) : NULL;
    int status = text ? 0 : -1;
    for (char *cursor = text, *line; text && (line = text_next_line(&cursor));) {
        line += strspn(line, " ");
        if (*line && !text_starts_with(line, "//") && !text_starts_with(line, "/*"))
            fprintf(out, "%s\n", line);
    }
    free(text);
    free(path);
    return status;
}

/* A sentence may as well begin with a name, such as std::bad_alloc, which must keep its case. */
static const char *sentence_style(const char *sentence)
{
    const char *after = sentence + strspn(sentence, "abcdefghijklmnopqrstuvwxyz");
    return *after == ' ' || text_starts_with(after, ": ") ? "sentence" : "";
}

static void put_badge(FILE *out, const char *outcome)
{
    fputs("<span class='badge ", out);
    html_text(out, outcome, HTML_LONGEST_NAME);
    fputs("'>", out);
    html_text(out, outcome, HTML_LONGEST_NAME);
    fputs("</span>", out);
}

int html_begin_page(FILE *out, const char *name, const char *outcome, const char *sentence,
                    struct error *err)
{
    fputs("<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
          "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
          "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>",
          out);
    html_text(out, name, HTML_LONGEST_NAME);
    fputs(": ", out);
    html_text(out, outcome, HTML_LONGEST_NAME);
    fputs("</title>\n<style>\n", out);
    if (put_asset(out, "share/rankwise/report/report.css", err) < 0)
        return -1;
    fputs("</style>\n<header><p class=run>", out);
    put_badge(out, outcome);
    putc(' ', out);
    html_text(out, name, HTML_LONGEST_NAME);
    fprintf(out, "<span class=brand>Rankwise</span></p>\n<h1 class='%s%s'>",
            sentence_style(sentence), strlen(sentence) > 160 ? " long" : "");
    html_text(out, sentence, HTML_LONGEST_SENTENCE);
    fputs("</h1>\n", out);
    return 0;
}

int html_open(struct output *page, const char *folder, const char *name, const char *outcome,
              const char *sentence, struct error *err)
{
    if (record_open_file(page, folder, RUNFILE_REPORT, err) < 0)
        return -1;
    if (html_begin_page(page->stream, name, outcome, sentence, err) == 0)
        return 0;
    output_discard(page);
    return -1;
}

void html_end_head(FILE *out)
{
    fputs("</header>\n<nav></nav>\n<main>\n", out);
}

int html_end_page(FILE *out, struct error *err)
{
    fputs("</main>\n<footer>Made by Rankwise " RANKWISE_VERSION
          ". This file is complete in itself, and loads nothing.</footer>\n<script>\n",
          out);
    int result = put_asset(out, "share/rankwise/report/report.js", err);
    fputs("</script>\n</html>\n", out);
    return result;
}

int html_close(struct output *page, struct error *err)
{
    if (html_end_page(page->stream, err) == 0)
        return output_commit(page, err);
    output_discard(page);
    return -1;
}

/* Secrets go before the text is cut, since half of one is no longer recognised. */
void html_text(FILE *out, const char *text, size_t most)
{
    char *masked = secrets_mask(text ? text : "");
    text_put_html_within(out, masked, most);
    free(masked);
}

void html_located(FILE *out, const char *text, size_t most)
{
    char *masked = secrets_mask(text), *colon = strrchr(masked, ':'), *start = colon;
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    while (digits && start > masked && start[-1] != ' ' && start[-1] != '/')
        start--;
    if (!digits || strlen(start) > most) {
        text_put_html_within(out, masked, most);
        free(masked);
        return;
    }
    const char *end = colon + 1 + digits;
    char *place = xstrndup(start, (size_t)(end - start));
    *start = '\0';
    text_put_html_within(out, masked, most);
    fputs("<b>", out);
    text_put_html(out, place);
    fputs("</b>", out);
    text_put_html(out, end);
    free(place);
    free(masked);
}

void html_paragraph(FILE *out, const char *style, const char *text)
{
    fprintf(out, "<p class='%s %s'>", style, sentence_style(text ? text : ""));
    html_text(out, text, HTML_LONGEST_SENTENCE);
    fputs("</p>\n", out);
}

void html_text_cell(FILE *out, const char *text, bool is_code)
{
    enum { LONGEST_UNWRAPPED = 24 };
    bool wraps = text && strlen(text) > LONGEST_UNWRAPPED;
    fputs(is_code ? "<td class='t code'>" : wraps ? "<td class='t long'>" : "<td class=t>", out);
}

void html_value(FILE *out, const char *name, const char *value, size_t most)
{
    html_text(out, value && *value && secret_is_name(name, strlen(name)) ? SECRET_MASK : value,
              most);
}

void html_link(FILE *out, const char *folder, const char *text)
{
    bool links = !secrets_are_in(folder);
    if (links) {
        fputs("<a href='", out);
        text_put_html(out, folder);
        fputs("/" RUNFILE_REPORT "'>", out);
    }
    html_text(out, text, HTML_LONGEST_NAME);
    fputs(links ? "</a>" : "", out);
}

void html_csv_href(FILE *out, const char *csv, size_t size)
{
    enum { LARGEST_EMBEDDED = 512 << 10 };
    bool embeds = size <= LARGEST_EMBEDDED && !secrets_are_in(csv);
    for (const char *key = csv; embeds && *key && *key != '\n';) {
        size_t length = strcspn(key, ",\n");
        embeds = !secret_is_name(key, length);
        key += length + (key[length] == ',');
    }
    if (embeds)
        html_data_url(out, "text/csv", csv, size);
    else
        fputs(RUNFILE_CASES, out);
}

void html_date(FILE *out, int64_t unix_ms)
{
    time_t seconds = unix_ms / 1000;
    struct tm calendar;
    char text[40] = "";
    if (gmtime_r(&seconds, &calendar))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M UTC", &calendar);
    fputs(text, out);
}

void html_ranks(FILE *out, const struct rankset *ranks)
{
    char *phrase = rankset_phrase(ranks);
    fputs(phrase, out);
    free(phrase);
}

void html_data_url(FILE *out, const char *type, const void *bytes, size_t size)
{
    struct base64 encoder = {.out = out};
    fprintf(out, "data:%s;base64,", type);
    base64_add(&encoder, bytes, size);
    base64_end(&encoder);
}

void html_section(FILE *out, const char *id, const char *title, const char *lead)
{
    fprintf(out, "<section id=%s><h2>%s</h2>\n", id, title);
    if (lead)
        fprintf(out, "<p class=lead>%s</p>\n", lead);
}

void html_end_section(FILE *out)
{
    fputs("</section>\n", out);
}

void html_notes(FILE *out, char *const *notes, size_t count)
{
    enum { MOST_NOTES = 30 };
    for (size_t i = 0; i < count && i < MOST_NOTES; i++)
        html_paragraph(out, "note", notes[i]);
    if (count > MOST_NOTES)
        fprintf(out, "<p class=note>%zu more notes are left out.</p>\n", count - MOST_NOTES);
}

void html_tile(FILE *out, const char *label, const char *figure, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fprintf(out, "<div><span>%s</span><b>%s</b><small>", label, figure);
    vfprintf(out, format, args);
    fputs("</small></div>\n", out);
    va_end(args);
}

void html_headings(FILE *out, const char *columns)
{
    for (size_t length; *columns; columns += length + (columns[length] != '\0')) {
        bool is_text = *columns == '<';
        length = strcspn(columns += is_text, "|");
        fprintf(out, "<th%s>%.*s", is_text ? " class=t" : "", (int)length, columns);
    }
}

void html_table(FILE *out, const char *columns)
{
    fputs("<div class=table><table><thead><tr>", out);
    html_headings(out, columns);
}

void html_row(FILE *out, size_t index)
{
    fputs(index ? "\n<tr>" : "<tbody>\n<tr>", out);
}

void html_end_table(FILE *out, size_t shown, size_t rows)
{
    fputs("</table></div>\n", out);
    if (shown < rows)
        fprintf(out, "<p class=note>These are %zu of %zu rows.</p>\n", shown, rows);
}

size_t html_row_limit(size_t rows)
{
    return rows < HTML_MOST_ROWS ? rows : HTML_MOST_ROWS;
}

void td_text(FILE *out, const char *text)
{
    html_text_cell(out, text, false);
    html_text(out, text, HTML_LONGEST_NAME);
}

void td_outcome(FILE *out, const char *outcome)
{
    fputs("<td class=t>", out);
    put_badge(out, outcome);
}

void td_code(FILE *out, const char *text)
{
    html_text_cell(out, text, true);
    html_text(out, text, HTML_LONGEST_NAME);
}

void td_figure(FILE *out, double value, const char *text)
{
    if (isfinite(value) && value != 0)
        fprintf(out, "<td data-v=%.6g>%s", value, text);
    else
        fputs("<td data-v=0 class=nil>&ndash;", out);
}

void td_count(FILE *out, uint64_t count)
{
    char digits[24], grouped[32], *end = grouped;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i <= length; i++) {
        if (i && i < length && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    td_figure(out, (double)count, grouped);
}

void td_rank(FILE *out, int32_t rank)
{
    if (rank < 0)
        td_figure(out, 0, "");
    else
        fprintf(out, "<td data-v=%d>%d", rank, rank);
}

void td_seconds(FILE *out, double seconds)
{
    td_figure(out, seconds, text_seconds(seconds).text);
}

void td_bytes(FILE *out, double bytes)
{
    td_figure(out, bytes, text_bytes(bytes).text);
}

void td_percent(FILE *out, double part, double whole)
{
    td_figure(out, part / whole, text_share(part, whole).text);
}
