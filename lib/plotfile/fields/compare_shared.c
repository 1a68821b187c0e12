/* compare_shared.c: what comparing meshes and comparing particles share. */
#include "plotfile/fields/compare.h"

#include "common/memory.h"

#include <stdarg.h>
#include <stdlib.h>

void comparison_fault(struct comparison *comparison, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    words_add(&comparison->faults, "%s", text);
}

void difference_add(struct difference *difference, struct gap gap, int64_t count)
{
    difference->count += count;
    difference->max = gap.max > difference->max ? gap.max : difference->max;
    difference->largest = gap.largest > difference->largest ? gap.largest : difference->largest;
    total_add(&difference->sum, gap.sum);
    total_add(&difference->sum_of_squares, gap.sum_of_squares);
    difference->mismatches += gap.mismatches;
    difference->shared_nans += gap.shared_nans;
}

struct match *comparison_match(struct comparison *comparison, const char *what, char *const *a,
                               int a_count, char *const *b, int b_count, int *count)
{
    struct match *matches = xcalloc(a_count, sizeof *matches);
    bool *taken = xcalloc(b_count, sizeof *taken);
    int untaken = 0;
    *count = 0;
    for (int i = 0; i < a_count; i++) {
        while (untaken < b_count && taken[untaken])
            untaken++;
        int j = untaken;
        while (j < b_count && (taken[j] || strcmp(a[i], b[j]) != 0))
            j++;
        if (j == b_count) {
            comparison_fault(comparison, "only A has the %s '%s'", what, a[i]);
            continue;
        }
        taken[j] = true;
        matches[(*count)++] = (struct match){{i, j}};
    }
    for (int j = 0; j < b_count; j++)
        if (!taken[j])
            comparison_fault(comparison, "only B has the %s '%s'", what, b[j]);
    free(taken);
    return matches;
}
