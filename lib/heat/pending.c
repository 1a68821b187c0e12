/* pending.c: lets the solver link until the plotfile reader exists. */
#include "base/error.h"
#include "rankwise_plotfile.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
struct plotfile *plotfile_open(const char *path, struct error *err) { error_set(err, "no reader yet"); return NULL; }
void plotfile_close(struct plotfile *file) {}
const struct plotfile_mesh *plotfile_mesh(const struct plotfile *file) { return NULL; }
int plotfile_variable(const struct plotfile *file, const char *name, struct error *err) { return -1; }
int64_t plotfile_read(const struct plotfile *file, int level, int variable, const struct plotfile_box *region, double *values, ptrdiff_t stride_j, ptrdiff_t stride_k, struct error *err) { return -1; }
