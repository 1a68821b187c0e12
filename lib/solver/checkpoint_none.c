/* checkpoint_none.c: what a build without HDF5 has in place of checkpoints. */
#include "solver/checkpoint.h"

#include "common/error.h"

int checkpoint_check_support(struct error *err)
{
    return error_set(err, "checkpoints need parallel HDF5, and this solver was built without it; "
                          "restart=PLOTFILE still works");
}

int checkpoint_write(const struct field *field, struct moment moment, const char *path,
                     struct error *err)
{
    (void)field, (void)moment, (void)path;
    return checkpoint_check_support(err);
}

int checkpoint_describe(const char *path, struct problem *problem, struct moment *moment,
                        struct error *err)
{
    (void)path, (void)problem, (void)moment;
    return checkpoint_check_support(err);
}

int checkpoint_read(struct field *field, const char *path, struct error *err)
{
    (void)field, (void)path;
    return checkpoint_check_support(err);
}
