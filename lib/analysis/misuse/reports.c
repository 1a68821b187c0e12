#include "analysis/misuse/reports.h"

#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct call_site call_site_of(struct symbols *symbols, const struct view *view, uint64_t site,
                              uint16_t call)
{
    if (!site)
        return NO_SITE;
    const struct place *place = symbols_call_site(symbols, view, site, mpi_call_info(call)->name);
    const struct frame *own = place_own_frame(place);
    return (struct call_site){own ? own : place->frames, call};
}

/* The compiler may copy a line to several addresses. */
static uint64_t line_key(struct call_site site)
{
    const struct frame *frame = site.frame;
    uint64_t line =
        frame && frame->line ? hash_number((uintptr_t)frame->file, frame->line) : (uintptr_t)frame;
    return hash_number(line, site.call);
}

bool call_sites_equal(struct call_site a, struct call_site b)
{
    return line_key(a) == line_key(b);
}

struct phrase frame_line(const struct frame *frame)
{
    struct phrase phrase = {"an unknown place"};
    if (frame && frame->file && frame->line) {
        snprintf(phrase.text, sizeof phrase.text, "%s:%d", basename(frame->file), frame->line);
    } else if (frame) {
        char *text = frame_phrase(frame);
        snprintf(phrase.text, sizeof phrase.text, "%s", text);
        free(text);
    }
    return phrase;
}

struct phrase call_phrase(struct call_site site)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.40s at %.200s", mpi_call_info(site.call)->name,
             frame_line(site.frame).text);
    return phrase;
}

struct report *reports_add(struct reports *reports, const char *kind, int32_t rank,
                           struct call_site site, struct call_site other, const char *format, ...)
{
    uint64_t key = hash_number(hash_text(line_key(site), kind), line_key(other));
    void **slot = map_slot(&reports->all, key, 0);
    struct report *report = *slot;
    if (!report) {
        *slot = report = xcalloc(1, sizeof *report);
        *report = (struct report){.kind = kind, .site = site, .told_rank = INT32_MAX};
    }
    rankset_add(&report->ranks, rank);
    if (rank < report->told_rank) {
        char text[2048];
        va_list args;
        va_start(args, format);
        vsnprintf(text, sizeof text, format, args);
        va_end(args);
        free(report->text);
        report->text = xstrdup(text);
        report->told_rank = rank;
    }
    return report;
}

void reports_clear(struct reports *reports)
{
    for (uint32_t i = 0; i < reports->all.count; i++) {
        struct report *report = reports->all.items[i];
        rankset_clear(&report->ranks);
        free(report->text);
    }
    map_clear(&reports->all);
}
