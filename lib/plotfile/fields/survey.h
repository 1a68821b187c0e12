/* survey.h: a plotfile's statistics, from one pass over its data, and their two printed forms. */
#ifndef RANKWISE_PLOTFILE_FIELDS_SURVEY_H
#define RANKWISE_PLOTFILE_FIELDS_SURVEY_H

#include "plotfile/io/kernels.h"
#include "plotfile/io/source.h"

#include <jansson.h>
#include <stdio.h>

/* Of one variable on one level, or one column of particles. Only finite values are summed. */
struct statistics {
    struct plotfile_range range;
    struct total sum;
    struct total integral; /* over the cells that no finer box covers */
    int64_t nan_count, inf_count;
    int32_t first_bad[3]; /* the lowest cell that is not finite: by k, then j, then i */
    double first_bad_value;
};

struct survey {
    const struct plotfile *file;
    struct statistics *levels[MOST_LEVELS]; /* each by variable */
    struct statistics **species;            /* each by column */
};

/* A zeroed survey with only FILE set can be printed, and shows no statistics. */
int survey_take(struct survey *survey, const struct plotfile *file, struct error *err);
/* Quicker, and not for printing: it leaves out integrals and particles. */
int survey_take_cells(struct survey *survey, const struct plotfile *file, struct error *err);
void survey_free(struct survey *survey);

/* Over all levels, with the first bad cell of the coarsest level that has one. */
struct statistics survey_overall(const struct survey *survey, int variable, int *bad_level);
/* Bare files have no cell size, and nodes no volume. */
bool survey_has_integrals(const struct plotfile *file);

static inline int64_t statistics_bad(const struct statistics *statistics)
{
    return statistics->nan_count + statistics->inf_count;
}

/* Where the first NaN or Inf is, as a phrase for the caller to free; NULL if there is none. */
char *survey_trouble(const struct survey *survey);

void survey_print(FILE *out, const struct survey *survey, bool list_boxes);
json_t *survey_json(const struct survey *survey, bool list_boxes);

/* "level 1, cell (3,4), at x = 0.5, y = 1", for the caller to free. */
char *survey_place(const struct plotfile *file, int level, const int32_t cell[3]);

#endif
