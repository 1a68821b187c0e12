/* narrow.h: making an open plotfile seem to hold only a part of itself. */
#ifndef RANKWISE_PLOTFILE_IO_NARROW_H
#define RANKWISE_PLOTFILE_IO_NARROW_H

#include "plotfile/io/source.h"

/* In the mesh's own coordinates. Open ends are infinite. */
struct region {
    int axis_count; /* 0 for everything */
    double lo[3], hi[3];
};

struct selection {
    char **variables; /* each a name, or several with commas; none means all */
    size_t variable_count;
    int level_count; /* the most; 0 means all */
    struct region region;
};

/* "0:0.5,:,0.25:". False if TEXT is not that. */
bool region_parse(struct region *region, const char *text);
/* Clip REGION to the mesh's extent, and give it every axis. Fails if nothing is left. */
int region_resolve(struct region *region, const struct plotfile *file, struct error *err);

/* A region grows to whole cells of level 0, and its indices start from 0. */
int source_narrow(struct plotfile *file, const struct selection *selection, struct error *err);
/* As plotfile_open, then source_narrow. */
struct plotfile *source_open_part(const char *path, const struct selection *selection,
                                  struct error *err);

/* Renumber a level's cells so that its domain starts at LO. */
void source_renumber(struct plotfile *file, int level, const int32_t lo[3]);

#endif
