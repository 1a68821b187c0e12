#include "solver/checkpoint_format.h"

#include "common/error.h"
#include "common/memory.h"
#include "solver/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_NAME "rankwise_checkpoint_version"
enum { VERSION = 1 };

int checkpoint_check_support(struct error *err)
{
    (void)err;
    return 0;
}

void checkpoint_enter_library(fenv_t *traps)
{
    feholdexcept(traps);
    /* Parallel file systems often have no locks, and a file has its name only once it is closed. */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
    /* HDF5 crashes at exit if a file could not be closed. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    errno = 0;
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *err)
{
    if (depth == 0)
        error_set(err, "%s", entry->desc);
    return 0;
}

int checkpoint_error(struct error *err, const char *what, const char *path)
{
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EACCES || errno == EIO)
        return error_system(err, "%s %s", what, path);
    error_set(err, "HDF5 failed");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, err);
    return error_prefix(err, "%s %s", what, path);
}

void checkpoint_slab(const struct problem *problem, const struct plotfile_box *box,
                     hsize_t start[3], hsize_t count[3])
{
    for (int axis = 0; axis < problem->dim; axis++) {
        start[problem->dim - 1 - axis] = box->lo[axis] - problem->domain.lo[axis];
        count[problem->dim - 1 - axis] = box_length(box, axis);
    }
}

static hid_t create_attribute(hid_t file, const char *name, hid_t type, hsize_t count)
{
    hid_t space = count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, NULL);
    hid_t attribute = H5Acreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Sclose(space);
    return attribute;
}

herr_t checkpoint_attribute(hid_t file, const char *name, hid_t type, int count, void *values,
                            bool write)
{
    hid_t attribute = write && H5Aexists(file, name) == 0
                          ? create_attribute(file, name, type, count)
                          : H5Aopen(file, name, H5P_DEFAULT);
    if (attribute < 0)
        return -1;
    hid_t space = H5Aget_space(attribute);
    herr_t status = -1;
    if (H5Sget_simple_extent_npoints(space) == count)
        status = write ? H5Awrite(attribute, type, values) : H5Aread(attribute, type, values);
    H5Sclose(space);
    H5Aclose(attribute);
    return status;
}

/* NULL, or the name of the attribute that failed. */
static const char *move_attributes(hid_t file, struct problem *problem, struct moment *moment,
                                   bool write)
{
    const struct {
        const char *name;
        hid_t type;
        int count;
        void *values;
    } attributes[] = {
        {"dim", H5T_NATIVE_INT, 1, &problem->dim},
        {"domain_lo", H5T_NATIVE_INT32, 3, problem->domain.lo},
        {"domain_hi", H5T_NATIVE_INT32, 3, problem->domain.hi},
        {"prob_lo", H5T_NATIVE_DOUBLE, 3, problem->corner[LOW]},
        {"prob_hi", H5T_NATIVE_DOUBLE, 3, problem->corner[HIGH]},
        {"bc_lo", H5T_NATIVE_INT, 3, problem->face[LOW]},
        {"bc_hi", H5T_NATIVE_INT, 3, problem->face[HIGH]},
        {"bc_lo_value", H5T_NATIVE_DOUBLE, 3, problem->face_value[LOW]},
        {"bc_hi_value", H5T_NATIVE_DOUBLE, 3, problem->face_value[HIGH]},
        {"diffusivity", H5T_NATIVE_DOUBLE, 1, &problem->diffusivity},
        {"dt", H5T_NATIVE_DOUBLE, 1, &problem->dt},
        {"step", H5T_NATIVE_INT64, 1, &moment->step},
        {"time", H5T_NATIVE_DOUBLE, 1, &moment->time},
    };
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (checkpoint_attribute(file, attributes[i].name, attributes[i].type, attributes[i].count,
                                 attributes[i].values, write) < 0)
            return attributes[i].name;
    return NULL;
}

static herr_t create_dataset(hid_t file, const struct problem *problem)
{
    hsize_t start[3], count[3];
    checkpoint_slab(problem, &problem->domain, start, count);
    hid_t space = H5Screate_simple(problem->dim, count, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    hid_t dataset = H5Dcreate2(file, CHECKPOINT_DATASET, H5T_IEEE_F64LE, space, H5P_DEFAULT,
                               creation, H5P_DEFAULT);
    H5Pclose(creation);
    H5Sclose(space);
    return H5Dclose(dataset);
}

/* A disk that fills under a collective write can leave ranks waiting for each other. */
static int reserve_space(const char *path, struct error *err)
{
    struct stat info;
    int fd = open(path, O_WRONLY | O_CLOEXEC), status = 0;
    if (fd < 0 || fstat(fd, &info) < 0 ||
        (fallocate(fd, 0, 0, info.st_size) < 0 && errno != EOPNOTSUPP))
        status = error_system(err, "writing %s", path);
    if (fd >= 0)
        close(fd);
    return status;
}

int checkpoint_create(const char *path, const struct problem *problem, struct moment moment,
                      struct error *err)
{
    hid_t file = H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    if (file < 0)
        return checkpoint_error(err, "writing", path);
    struct problem copy = *problem;
    bool failed =
        checkpoint_attribute(file, VERSION_NAME, H5T_NATIVE_INT, 1, &(int){VERSION}, true) < 0 ||
        checkpoint_attribute(file, CHECKPOINT_CHECKSUM, H5T_NATIVE_UINT64, 1, &(uint64_t){0},
                             true) < 0 ||
        move_attributes(file, &copy, &moment, true) || create_dataset(file, problem) < 0;
    if (H5Fclose(file) < 0 || failed)
        return checkpoint_error(err, "writing", path);
    return reserve_space(path, err);
}

static bool axis_is_sound(const struct problem *problem, int axis)
{
    int32_t lo = problem->domain.lo[axis], hi = problem->domain.hi[axis];
    bool sound = axis < problem->dim ? -BOX_INDEX_LIMIT <= lo && lo <= hi && hi <= BOX_INDEX_LIMIT
                                     : lo == 0 && hi == 0;
    for (int side = LOW; side <= HIGH; side++)
        sound &= problem->face[side][axis] >= 0 && problem->face[side][axis] < FACE_KINDS &&
                 isfinite(problem->face_value[side][axis]);
    return sound;
}

static bool is_sound(const struct problem *problem, const struct moment *moment)
{
    return problem->dim >= 1 && problem->dim <= 3 && axis_is_sound(problem, 0) &&
           axis_is_sound(problem, 1) && axis_is_sound(problem, 2) &&
           box_size(&problem->domain) <= MOST_CELLS && problem->diffusivity > 0 &&
           problem->dt > 0 && moment->step >= 0 && isfinite(moment->time);
}

static bool dataset_fits(hid_t file, const struct problem *problem)
{
    hid_t dataset = H5Dopen2(file, CHECKPOINT_DATASET, H5P_DEFAULT);
    hid_t space = H5Dget_space(dataset);
    hsize_t start[3], wanted[3] = {0}, found[3] = {0};
    checkpoint_slab(problem, &problem->domain, start, wanted);
    if (H5Sget_simple_extent_ndims(space) == problem->dim)
        H5Sget_simple_extent_dims(space, found, NULL);
    H5Sclose(space);
    H5Dclose(dataset);
    return memcmp(wanted, found, sizeof found) == 0;
}

static int read_header(hid_t file, struct problem *problem, struct moment *moment,
                       struct error *err)
{
    int version;
    if (checkpoint_attribute(file, VERSION_NAME, H5T_NATIVE_INT, 1, &version, false) < 0)
        return error_set(err, "not a checkpoint of this solver; init_file takes a plotfile");
    if (version != VERSION)
        return error_set(err, "a checkpoint of version %d, and this solver reads %d", version,
                         VERSION);
    const char *failed = move_attributes(file, problem, moment, false);
    if (failed)
        return error_set(err, "the attribute '%s' is missing or has the wrong size", failed);
    if (!is_sound(problem, moment))
        return error_set(err, "damaged: its attributes describe no problem");
    if (!dataset_fits(file, problem))
        return error_set(err, "the dataset '" CHECKPOINT_DATASET "' does not match the domain");
    return 0;
}

int checkpoint_describe(const char *path, struct problem *problem, struct moment *moment,
                        struct error *err)
{
    fenv_t traps;
    checkpoint_enter_library(&traps);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    int status = 0;
    if (file < 0)
        status = checkpoint_error(err, "reading the checkpoint", path);
    else if (read_header(file, problem, moment, err) < 0)
        status = error_prefix(err, "%s", path);
    H5Fclose(file);
    fesetenv(&traps);
    return status;
}
