#include "output/verdict/wording.h"

#include "analysis/verdict/rule_gpu.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static char *describe_error(uint32_t error)
{
    static const struct {
        uint32_t error;
        const char *text;
    } texts[] = {
        {1, "an invalid argument"},
        {2, "too little GPU memory"},
        {9, "an invalid grid or block size"},
        {209, "no code for this kind of GPU"},
        {214, "an uncorrectable memory error"},
        {700, "an illegal memory access"},
        {701, "too few registers for its block size"},
        {702, "the display's time limit"},
        {710, "a failed assertion"},
        {714, "a stack overflow"},
        {715, "an illegal instruction"},
        {716, "a misaligned address"},
        {717, "an access to the wrong kind of memory"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i].error == error)
            return xasprintf("CUDA error %u, %s", error, texts[i].text);
    return xasprintf("CUDA error %u", error);
}

static void put_place(FILE *out, const char *before, const struct frame *frame, const char *after)
{
    char *phrase = frame ? frame_phrase(frame) : NULL;
    if (phrase)
        fprintf(out, "%s%s%s", before, phrase, after);
    free(phrase);
}

/* "kernel scale (launched by main at f.cu:40)" */
static void put_kernel(FILE *out, const struct gpu_event_seen *seen)
{
    fprintf(out, "%s%s", seen->kernel ? "kernel " : "a kernel", seen->kernel ? seen->kernel : "");
    put_place(out, " (launched by ", seen->launched_at, ")");
}

static void put_returned(FILE *out, const struct gpu_event_seen *seen)
{
    if (seen->is_certain)
        put_kernel(out, seen);
    else
        fputs("a kernel", out);
    fprintf(out, " %s on rank %d, with ",
            gpu_error_is_fatal(seen->error) ? "failed" : "could not start", seen->rank);
    char *error = describe_error(seen->error);
    fputs(error, out);
    free(error);
    if (!seen->is_certain && seen->kernel) {
        fputs("; the last launch before that was of ", out);
        put_kernel(out, seen);
    }
}

static void put_logged(FILE *out, const struct gpu_fault_ruling *found)
{
    const struct stack *stack = &found->logged.stack;
    const char *kernel = stack->frames[stack->count - 1].frame.function;
    fprintf(out, "%s in kernel %s", found->logged.what, kernel);
    if (found->where && found->where->line && found->where->function == kernel)
        fprintf(out, " at %s:%d", basename(found->where->file), found->where->line);
    else if (found->where && found->where->function != kernel)
        put_place(out, ", in ", found->where, "");
    fprintf(out, " (rank %d%s%s)", found->rank, found->logged.thread ? ", " : "",
            found->logged.thread ? found->logged.thread : "");
}

static void set_subject(struct finding *finding, const struct rankset *ranks,
                        const struct frame *where)
{
    rankset_clear(&finding->ranks);
    rankset_add_all(&finding->ranks, ranks);
    finding->where = where;
}

static struct finding *add_finding(const struct wording *wording,
                                   const struct gpu_fault_ruling *found, const char *text)
{
    if (found->tool)
        return wording_find(wording, "gpu_fault", "%s found: %s; see %d%s%s", found->tool, text,
                            found->rank, found->log_ending,
                            found->where && found->where->line
                                ? ""
                                : ", and build with nvcc -lineinfo to get the line");
    if (!gpu_error_is_fatal(found->returned->error))
        return wording_find(wording, "gpu_fault", "%s", text);
    return wording_find(
        wording, "gpu_fault", "%s; to find %s, run it under debug-ranks --ranks %d %s", text,
        found->returned->is_certain ? "the line in the kernel" : "which kernel", found->rank,
        found->returned->is_certain ? "--tool compute-sanitizer" : "--gpu-sync");
}

static void tell_cause(const struct wording *wording, const struct gpu_fault_ruling *found,
                       const char *text)
{
    if (!found->where || (!found->tool && !found->returned->kernel)) {
        fputs(text, wording->out); /* The verdict's line is only where the host noticed. */
    } else if (found->tool) {
        const struct stack *stack = &found->logged.stack;
        wording_cause(wording, "%s in kernel %s", found->logged.what,
                      stack->frames[stack->count - 1].frame.function);
    } else {
        char *error = describe_error(found->returned->error);
        wording_cause(wording, "kernel %s failed with %s", found->returned->kernel, error);
        free(error);
    }
}

static void tell_fault(const struct wording *wording, const struct gpu_fault_ruling *found)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (found->tool)
        put_logged(out, found);
    else
        put_returned(out, found->returned);
    fclose(out);
    set_subject(add_finding(wording, found, text), &found->ranks, found->where);
    if (found->group && !found->group->heading)
        found->group->heading = xasprintf("on the GPU: %s", found->logged.what);
    if (found->role <= GPU_CAUSE)
        tell_cause(wording, found, text);
    else if (found->role == GPU_EARLIER)
        wording_detail(wording, "before that, %s", text);
    free(text);
}

static void note_ranks(const struct wording *wording, const char *what, const struct rankset *ranks)
{
    char *phrase = rankset_phrase(ranks);
    if (ranks->range_count)
        wording_note(wording, "compute-sanitizer %s on %s", what, phrase);
    free(phrase);
}

void word_gpu_fault(const struct wording *wording)
{
    const struct gpu_fault_ruling *found = wording->ruling->detail;
    if (found->rank >= 0)
        tell_fault(wording, found);
    note_ranks(wording, "reported no error in a kernel", &found->clean);
    note_ranks(wording, "saw no CUDA call, and so checked nothing,", &found->unchecked);
}

void word_gpu_wait(const struct wording *wording)
{
    const struct gpu_wait_ruling *found = wording->ruling->detail;
    const struct gpu_event_seen *wait = found->wait;
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    put_ranks(out, &found->ranks);
    fprintf(out, " waited %s in %s", text_seconds(wait->wait_s).text,
            wait->call ? wait->call : "a CUDA call");
    if (wait->kernel || wait->launched_at) {
        fputs(wait->is_certain ? " for " : ", and had last started ", out);
        put_kernel(out, wait);
    } else {
        fputs(", although no kernel is known to have been running", out);
    }
    fclose(out);
    set_subject(wording_find(wording, "gpu_wait", "%s", text), &found->ranks,
                wait->is_certain && wait->launched_at ? wait->launched_at : wait->called_at);
    fprintf(wording->out, "%s; %s", wording->verdict->text, text);
    free(text);
}
