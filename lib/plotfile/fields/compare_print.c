/* compare_print.c: a comparison, for people and for scripts. */
#include "common/json.h"
#include "common/memory.h"
#include "plotfile/fields/compare.h"
#include "plotfile/fields/survey.h"
#include "plotfile/io/decimal.h"

#include <inttypes.h>
#include <stdlib.h>

struct norms {
    double max, relative, mean, rms;
};

static struct norms norms_of(const struct difference *difference)
{
    double count = difference->count ? (double)difference->count : 1;
    return (struct norms){
        .max = difference->max,
        .relative = difference->max > 0 ? difference->max / difference->largest : 0,
        .mean = total_value(difference->sum) / count,
        .rms = sqrt(total_value(difference->sum_of_squares) / count),
    };
}

/* Those that disagree come first, then mismatches, then the largest relative difference. */
static const struct difference *worst_of(const struct comparison *comparison)
{
    const struct difference *worst = NULL;
    double highest = 0;
    for (size_t i = 0; i < comparison->difference_count; i++) {
        const struct difference *each = &comparison->differences[i];
        double score = each->mismatches ? INFINITY : fmin(norms_of(each).relative, 1e300);
        if (!difference_exists(each) || (worst && each->agrees && !worst->agrees))
            continue;
        if (!worst || score > highest || each->agrees != worst->agrees) {
            worst = each;
            highest = score;
        }
    }
    return worst;
}

static char *label_of(const struct difference *difference)
{
    return difference->species ? xasprintf("%s: %s", difference->species, difference->name)
                               : xstrdup(difference->name);
}

static void print_row(FILE *out, const struct difference *difference, int width, int dim)
{
    struct norms norms = norms_of(difference);
    char *label = label_of(difference);
    if (difference->species)
        fprintf(out, "%5s", "");
    else
        fprintf(out, "%5d", difference->level);
    fprintf(out, "  %-*s %12.5g %12.5g %12.5g %12.5g", width, label, norms.max, norms.relative,
            norms.mean, norms.rms);
    if (difference_exists(difference) && difference->species)
        fprintf(out, "  id %.0f", difference->id);
    else if (difference_exists(difference))
        fprintf(out, "  %s", cell_text(difference->cell, dim).text);
    if (difference->mismatches)
        fprintf(out, "  NaN or Inf against another value: %" PRId64, difference->mismatches);
    fputs(difference->agrees ? "\n" : "  DIFFERS\n", out);
    free(label);
}

static void print_table(FILE *out, const struct comparison *comparison)
{
    int width = (int)strlen("variable");
    for (size_t i = 0; i < comparison->difference_count; i++) {
        char *label = label_of(&comparison->differences[i]);
        width = (int)fmax(width, fmin((double)strlen(label), 40));
        free(label);
    }
    fprintf(out, "\n%5s  %-*s %12s %12s %12s %12s  %s\n", "level", width, "variable", "max |A-B|",
            "relative", "mean", "rms", "worst");
    for (size_t i = 0; i < comparison->difference_count; i++)
        print_row(out, &comparison->differences[i], width, comparison->a->mesh.dim);
}

static void print_worst(FILE *out, const struct comparison *comparison,
                        const struct difference *worst)
{
    char *place = worst->species ? xasprintf("the %s, id %.0f of cpu %.0f", worst->species,
                                             worst->id, worst->cpu)
                                 : survey_place(comparison->a, worst->level, worst->cell);
    fprintf(out, "Worst: %s %s %s: %s in A, %s in B.\n", worst->name, worst->species ? "of" : "on",
            place, decimal_exact(worst->a).text, decimal_exact(worst->b).text);
    free(place);
}

void comparison_print(FILE *out, const struct comparison *comparison)
{
    fprintf(out, "A: %s\nB: %s\n", comparison->a->path, comparison->b->path);
    if (comparison->difference_count)
        print_table(out, comparison);
    putc('\n', out);
    for (size_t i = 0; i < comparison->remarks.count; i++)
        fprintf(out, "Note: %s.\n", comparison->remarks.items[i]);
    for (size_t i = 0; i < comparison->faults.count; i++)
        fprintf(out, "Mismatch: %s.\n", comparison->faults.items[i]);
    const struct difference *worst = worst_of(comparison);
    if (worst)
        print_worst(out, comparison, worst);
    if (!comparison_agrees(comparison))
        fputs("The plotfiles differ.\n", out);
    else
        fprintf(out, "The plotfiles agree %s.\n", worst ? "within the tolerance" : "exactly");
}

static json_t *difference_json(const struct difference *difference, int dim)
{
    struct norms norms = norms_of(difference);
    json_t *object = difference->species
                         ? json_pack("{so}", "species", json_text(difference->species))
                         : json_pack("{si}", "level", difference->level);
    json_t *worst = json_null();
    if (difference_exists(difference)) {
        worst = difference->species
                    ? json_pack("{so so}", "id", json_figure(difference->id), "cpu",
                                json_figure(difference->cpu))
                    : json_pack("{so}", "index", json_integers(difference->cell, dim));
        json_object_set_new(worst, "a", json_figure(difference->a));
        json_object_set_new(worst, "b", json_figure(difference->b));
    }
    json_t *figures = json_pack("{so sb so so so so sI so}", "variable",
                                json_text(difference->name), "agree", difference->agrees, "max",
                                json_figure(norms.max), "relative", json_figure(norms.relative),
                                "mean", json_figure(norms.mean), "rms", json_figure(norms.rms),
                                "mismatches", (json_int_t)difference->mismatches, "worst", worst);
    json_object_update(object, figures);
    json_decref(figures);
    return object;
}

json_t *comparison_json(const struct comparison *comparison)
{
    int dim = comparison->a->mesh.dim;
    json_t *norms = json_array();
    for (size_t i = 0; i < comparison->difference_count; i++)
        json_array_append_new(norms, difference_json(&comparison->differences[i], dim));
    const struct difference *worst = worst_of(comparison);
    return json_pack("{sb so so so so}", "agree", comparison_agrees(comparison), "structure",
                     json_texts(comparison->faults.items, comparison->faults.count), "notes",
                     json_texts(comparison->remarks.items, comparison->remarks.count), "norms",
                     norms, "worst", worst ? difference_json(worst, dim) : json_null());
}
