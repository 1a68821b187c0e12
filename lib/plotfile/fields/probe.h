/* probe.h: the values in one cell, and along one line. */
#ifndef RANKWISE_PLOTFILE_FIELDS_PROBE_H
#define RANKWISE_PLOTFILE_FIELDS_PROBE_H

#include "plotfile/io/source.h"

#include <stdio.h>

struct cell_name {
    int level;
    int index_count;
    int32_t index[3];
};

struct point {
    int axis_count; /* 0 for the middle of the data */
    double position[3];
};

/* "LEVEL:I[,J[,K]]" and "X[,Y[,Z]]". False if TEXT is not that. */
bool probe_parse_cell(struct cell_name *cell, const char *text);
bool probe_parse_point(struct point *point, const char *text);

/* The finest cell that holds POINT. */
int probe_find(const struct plotfile *file, const struct point *point, struct cell_name *cell,
               struct error *err);

int probe_print_cell(FILE *out, const struct plotfile *file, const struct cell_name *cell,
                     bool as_json, struct error *err);

/* As CSV: the finest cells along the axis named AXIS, through POINT. */
int probe_print_line(FILE *out, const struct plotfile *file, const char *axis,
                     const struct point *point, struct error *err);

#endif
