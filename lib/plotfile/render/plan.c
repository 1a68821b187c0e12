#include "plotfile/render/plan.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

enum {
    LARGEST_PAGE = 400 << 20, /* browsers give up on pages that are much larger */
    SCRIPT_BYTES = 88 << 10,  /* share/viewer and the colour maps */
    MOST_CHOICES = 64,        /* which reach about 6,000 slices */
};

/* The page's size so far, with every cell and with each number of slices that may still fit. */
struct sizes {
    double all;
    double sliced[MOST_CHOICES];
    int choices;
};

/* Each choice has an eighth more slices than the one before. */
static int slices_of(int choice)
{
    int slices = 1;
    while (choice--)
        slices += slices < 8 ? 1 : slices / 8;
    return slices;
}

static void add_sizes(struct sizes *sizes, struct frame *frame, double room)
{
    double all = frame_uncut_bytes(frame), bytes = 0;
    sizes->all += all;
    for (int choice = 0; choice < sizes->choices; choice++) {
        bytes = bytes < all ? frame_cut(frame, slices_of(choice)) : all;
        sizes->sliced[choice] += bytes;
        if (sizes->sliced[choice] > room)
            sizes->choices = choice ? choice : 1;
    }
}

static bool is_narrowed(const struct selection *selection)
{
    return selection->variable_count || selection->level_count || selection->region.axis_count;
}

static int search(struct frame_findings *findings, struct frame *frame, struct error *err)
{
    if (nonfinite_find(&findings->inside, frame->file, err) < 0)
        return -1;
    nonfinite_subtract(&frame->whole.nonfinite, &findings->inside);
    findings->outside = nonfinite_text(&frame->whole.nonfinite);
    findings->searched_outside = frame->whole.searched;
    return 0;
}

static int add_frame(struct plan *plan, struct sizes *sizes, const char *path, size_t number,
                     const struct render_options *options, struct error *err)
{
    bool search_whole = is_narrowed(&options->selection) && sizes->sliced[0] <= LARGEST_PAGE;
    double search_bytes = search_whole ? WHOLE_SEARCH_BYTES / (double)plan->frame_count : 0;
    struct frame later, *frame = number ? &later : &plan->first;
    int status = frame_open(frame, path, options, plan->first.file, search_bytes, err);
    frame->nonfinite = &plan->findings[number].inside;
    /* Of a page that will be refused, only the size is wanted. */
    if (status == 0 && sizes->sliced[0] + frame_cut(frame, 1) <= LARGEST_PAGE)
        status = search(&plan->findings[number], frame, err);
    if (status == 0)
        add_sizes(sizes, frame, options->viewer_bytes - SCRIPT_BYTES);
    if (number)
        frame_close(frame);
    return status;
}

int plan_make(struct plan *plan, const struct series *series, const struct render_options *options,
              struct error *err)
{
    *plan = (struct plan){.findings = xcalloc(series->count, sizeof *plan->findings),
                          .frame_count = series->count};
    if (!series->count)
        return error_set(err, "there is no plotfile to show");
    struct sizes sizes = {.choices = MOST_CHOICES};
    for (size_t i = 0; i < series->count; i++)
        if (add_frame(plan, &sizes, series->paths[i], i, options, err) < 0)
            return -1;

    double sliced = sizes.sliced[sizes.choices - 1];
    bool all = sizes.all + SCRIPT_BYTES <= options->viewer_bytes || sizes.all <= sliced;
    plan->slices = all ? 0 : slices_of(sizes.choices - 1);
    plan->bytes = SCRIPT_BYTES + (all ? sizes.all : sliced);
    if (plan->bytes > LARGEST_PAGE)
        return error_set(err,
                         "the page would hold %s, more than a browser can show; choose less "
                         "with --variables, --max-level or --region, or name fewer plotfiles",
                         text_bytes(plan->bytes).text);
    return 0;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->frame_count; i++) {
        nonfinite_free(&plan->findings[i].inside);
        free(plan->findings[i].outside);
    }
    free(plan->findings);
    frame_close(&plan->first);
    *plan = (struct plan){0};
}
