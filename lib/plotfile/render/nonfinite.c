#include "plotfile/render/nonfinite.h"

#include "common/memory.h"
#include "plotfile/fields/survey.h"

#include <inttypes.h>
#include <stdlib.h>

int nonfinite_find(struct nonfinite *found, const struct plotfile *file, struct error *err)
{
    struct survey survey;
    int status = survey_take_cells(&survey, file, err);
    *found = (struct nonfinite){0};
    for (int variable = 0; variable < file->mesh.variable_count && status == 0; variable++) {
        int level = 0;
        struct statistics all = survey_overall(&survey, variable, &level);
        if (!statistics_bad(&all))
            continue;
        struct bad_variable *bad = APPEND(found->variables, found->count);
        *bad = (struct bad_variable){.name = xstrdup(file->mesh.variables[variable]),
                                     .variable = variable,
                                     .nan_count = all.nan_count,
                                     .inf_count = all.inf_count,
                                     .level = level};
        memcpy(bad->cell, all.first_bad, sizeof bad->cell);
    }
    survey_free(&survey);
    return status;
}

void nonfinite_free(struct nonfinite *found)
{
    for (size_t i = 0; i < found->count; i++)
        free(found->variables[i].name);
    free(found->variables);
    *found = (struct nonfinite){0};
}

void nonfinite_subtract(struct nonfinite *whole, const struct nonfinite *part)
{
    size_t kept = 0;
    for (size_t i = 0; i < whole->count; i++) {
        struct bad_variable bad = whole->variables[i];
        for (size_t j = 0; j < part->count; j++)
            if (strcmp(bad.name, part->variables[j].name) == 0) {
                bad.nan_count -= part->variables[j].nan_count;
                bad.inf_count -= part->variables[j].inf_count;
            }
        if (bad.nan_count > 0 || bad.inf_count > 0)
            whole->variables[kept++] = bad;
        else
            free(bad.name);
    }
    whole->count = kept;
}

char *nonfinite_text(const struct nonfinite *found)
{
    enum { MOST_NAMED = 3 };
    char *text = NULL;
    for (size_t i = 0; i < found->count && i <= MOST_NAMED; i++) {
        const struct bad_variable *bad = &found->variables[i];
        char nans[32] = "", infs[32] = "", *before = text;
        if (bad->nan_count > 0)
            snprintf(nans, sizeof nans, "%" PRId64 " NaN", bad->nan_count);
        if (bad->inf_count > 0)
            snprintf(infs, sizeof infs, "%s%" PRId64 " Inf", *nans ? " and " : "", bad->inf_count);
        if (i == MOST_NAMED && found->count > i + 1)
            text = xasprintf("%s, and more in %zu other variables", before, found->count - i);
        else
            text =
                xasprintf("%s%s%s%s in %s", i ? before : "", i ? ", " : "", nans, infs, bad->name);
        free(before);
    }
    return text;
}
