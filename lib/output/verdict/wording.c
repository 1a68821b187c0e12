#include "output/verdict/wording.h"

#include "analysis/verdict/rules.h"
#include "common/memory.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 1, 0))) static char *format_text(const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0)
        err(EXIT_FAILURE, "wording the verdict");
    return text;
}

static void put_place(FILE *out, const struct verdict *verdict, const char *cause)
{
    const struct frame *where = verdict->where;
    const struct ending *first = verdict_first(verdict);
    bool is_sample = first && !first->backtrace && first->stack && !first->stack_is_exit &&
                     verdict->outcome == OUTCOME_KILLED;
    const char *seen = is_sample ? "last seen " : "";
    if (where && where->line) {
        if (verdict->called && !strstr(cause, verdict->called))
            fprintf(out, ", %sin %s, called at ", seen, verdict->called);
        else
            fputs(is_sample ? ", last seen at " : ", ", out);
        fprintf(out, "%s:%d", basename(where->file), where->line);
    } else if (where && (where->function || !verdict->message)) {
        char *name = frame_name(where);
        fprintf(out, ", %sin %s", seen, name);
        free(name);
    } else if (verdict->called && !strstr(cause, verdict->called)) {
        fprintf(out, ", in %s", verdict->called);
    }
}

void wording_cause(const struct wording *wording, const char *format, ...)
{
    const struct verdict *verdict = wording->verdict;
    va_list args;
    va_start(args, format);
    char *cause = format_text(format, args);
    va_end(args);
    fputs(cause, wording->out);
    if (verdict->first_rank >= 0)
        fprintf(wording->out, " (rank %d", verdict->first_rank);
    else
        fputs(" (rank unknown", wording->out);
    put_place(wording->out, verdict, cause);
    free(cause);
    putc(')', wording->out);
}

void wording_detail(const struct wording *wording, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    *APPEND(wording->verdict->details, wording->verdict->detail_count) = format_text(format, args);
    va_end(args);
}

struct finding *wording_find(const struct wording *wording, const char *kind, const char *format,
                             ...)
{
    struct verdict *verdict = wording->verdict;
    const struct ending *ending = wording->ruling->ending;
    struct finding *finding = APPEND(verdict->findings, verdict->finding_count);
    va_list args;
    va_start(args, format);
    *finding =
        (struct finding){.kind = kind, .text = format_text(format, args), .where = verdict->where};
    va_end(args);
    if (!ending) {
        rankset_add_all(&finding->ranks, &verdict->at_fault);
        return finding;
    }
    if (ending->rank >= 0)
        rankset_add(&finding->ranks, ending->rank);
    finding->where = ending_stack(ending) ? stack_where(ending_stack(ending)) : NULL;
    return finding;
}

void wording_note(const struct wording *wording, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    *APPEND(wording->verdict->notes, wording->verdict->note_count) = format_text(format, args);
    va_end(args);
}

void put_ranks(FILE *out, const struct rankset *ranks)
{
    char *phrase = rankset_phrase(ranks);
    fputs(phrase, out);
    free(phrase);
}

void put_error_message(FILE *out, const struct job_log *log)
{
    if (log->error_message)
        fprintf(out, "; the log says \"%s\"", log->error_message);
}
