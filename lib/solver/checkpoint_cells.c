/* checkpoint_cells.c: all ranks write or read the cells of a checkpoint together. */
#include "solver/checkpoint.h"

#include "common/aside.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "solver/checkpoint_format.h"
#include "solver/world.h"

#include <rankwise.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Cells go through a buffer of about this many, in slabs of whole planes. */
enum { SLAB_CELLS = 1 << 20 };

/* Open MPI does not report every write that fails, so what was saved is read back to verify it. */
enum mode { SAVE, VERIFY, RESTORE };

struct transfer {
    const struct field *field;
    const char *path;
    enum mode mode;
    hid_t dataset, options;
    double *buffer;
    int64_t planes; /* in a slab */
    uint64_t checksum;
};

/* It depends on where each value is, and not on which rank has it. */
static uint64_t checksum_of(const struct array *slab, const struct plotfile_box *domain)
{
    const struct plotfile_box *box = &slab->box;
    const double *value = slab->values;
    uint64_t sum = 0, width = box_length(box, 0);
    for (int32_t k = box->lo[2]; k <= box->hi[2]; k++)
        for (int32_t j = box->lo[1]; j <= box->hi[1]; j++) {
            uint64_t first = box_offset(domain, box->lo[0], j, k), bits;
            for (uint64_t i = first; i < first + width; i++) {
                memcpy(&bits, value++, sizeof bits);
                sum += (bits ^ bits >> 32) * (2 * i + 1);
            }
        }
    return sum;
}

/* Collective: STATUS is what an HDF5 call has just returned. */
static int check(const struct transfer *transfer, hid_t status, struct error *err)
{
    const char *doing = transfer->mode == RESTORE ? "reading the checkpoint" : "writing";
    return world_agree(status < 0 ? checkpoint_error(err, doing, transfer->path) : 0, err);
}

/* BOX is NULL on a rank that has run out of cells, which must still take part. */
static int move_slab(const struct transfer *transfer, const struct plotfile_box *box,
                     struct error *err)
{
    const struct problem *problem = &transfer->field->problem;
    hsize_t start[3] = {0}, count[3] = {0};
    if (box)
        checkpoint_slab(problem, box, start, count);
    hid_t in_memory = H5Screate_simple(problem->dim, count, NULL);
    hid_t in_file = H5Dget_space(transfer->dataset);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL);
    herr_t moved = transfer->mode == SAVE
                       ? H5Dwrite(transfer->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file,
                                  transfer->options, transfer->buffer)
                       : H5Dread(transfer->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file,
                                 transfer->options, transfer->buffer);
    int status = check(transfer, moved, err);
    H5Sclose(in_file);
    H5Sclose(in_memory);
    return status;
}

static int move_slabs(struct transfer *transfer, struct error *err)
{
    const struct field *field = transfer->field;
    int outer = problem_outer_axis(&field->problem);
    int64_t longest = partition_longest_share(&field->partition, field->turn.to[outer]);
    for (int64_t done = 0; done < longest; done += transfer->planes) {
        struct plotfile_box box = field->owned;
        box.lo[outer] += (int32_t)done;
        box.hi[outer] = (int32_t)MIN(box.hi[outer], box.lo[outer] + transfer->planes - 1);
        bool any = field->patch_count && box.lo[outer] <= box.hi[outer];
        struct array slab = array_dense(&box, transfer->buffer);
        if (any && transfer->mode == SAVE)
            field_get(field, &slab);
        if (move_slab(transfer, any ? &box : NULL, err) < 0)
            return -1;
        if (any && transfer->mode == RESTORE)
            field_put(field, &slab);
        if (any)
            transfer->checksum += checksum_of(&slab, &field->problem.domain);
    }
    MPI_Allreduce(MPI_IN_PLACE, &transfer->checksum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return 0;
}

static int move_dataset(struct transfer *transfer, hid_t file, struct error *err)
{
    const struct partition *partition = &transfer->field->partition;
    int outer = problem_outer_axis(&transfer->field->problem);
    const int *turned = transfer->field->turn.to;
    int64_t plane = 1;
    for (int axis = 0; axis < outer; axis++)
        plane *= partition_longest_share(partition, turned[axis]);
    transfer->planes = MAX(1, SLAB_CELLS / plane);
    transfer->buffer = xreallocarray(NULL, transfer->planes * plane, sizeof(double));
    transfer->dataset = H5Dopen2(file, CHECKPOINT_DATASET, H5P_DEFAULT);
    transfer->options = H5Pcreate(H5P_DATASET_XFER);
    /* Ranks that own whole planes have nothing to gain from pooling their writes. */
    if (partition->ranks[turned[outer]] < partition_rank_count(partition))
        H5Pset_dxpl_mpio(transfer->options, H5FD_MPIO_COLLECTIVE);
    int status = move_slabs(transfer, err);
    H5Pclose(transfer->options);
    H5Dclose(transfer->dataset);
    free(transfer->buffer);
    return status;
}

/* A file that someone has edited can be used once its checksum is taken out. */
static int settle_checksum(const struct transfer *transfer, hid_t file, struct error *err)
{
    bool save = transfer->mode == SAVE;
    uint64_t stored = transfer->checksum;
    herr_t moved =
        checkpoint_attribute(file, CHECKPOINT_CHECKSUM, H5T_NATIVE_UINT64, 1, &stored, save);
    if (save)
        return check(transfer, moved, err) < 0
                   ? -1
                   : check(transfer, H5Fflush(file, H5F_SCOPE_GLOBAL), err);
    if (stored == transfer->checksum)
        return 0;
    return error_set(err,
                     transfer->mode == RESTORE
                         ? "%s: damaged: the cells do not match the checksum"
                         : "%s does not hold what was written; is the disk full?",
                     transfer->path);
}

static int move_cells(const struct field *field, const char *path, enum mode mode,
                      struct error *err)
{
    struct transfer transfer = {.field = field, .path = path, .mode = mode};
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fopen(path, mode == SAVE ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
    int status = check(&transfer, file, err);
    H5Pclose(access);
    if (status < 0)
        return -1;
    if (move_dataset(&transfer, file, err) < 0 ||
        world_agree(settle_checksum(&transfer, file, err), err) < 0) {
        H5Fclose(file);
        return -1;
    }
    return check(&transfer, H5Fclose(file), err);
}

static int give_name(const char *temporary, const char *path, struct error *err)
{
    if (file_set_aside(path, err) < 0)
        return -1;
    return rename(temporary, path) < 0 ? error_system(err, "writing %s", path) : 0;
}

static int write_under(const char *temporary, const struct field *field, struct moment moment,
                       const char *path, struct error *err)
{
    bool first = world_rank() == 0;
    int status = first ? checkpoint_create(temporary, &field->problem, moment, err) : 0;
    if (world_agree(status, err) < 0 || move_cells(field, temporary, SAVE, err) < 0 ||
        move_cells(field, temporary, VERIFY, err) < 0)
        return error_prefix(err, "no checkpoint %s", path);
    return world_agree(first ? give_name(temporary, path, err) : 0, err);
}

int checkpoint_write(const struct field *field, struct moment moment, const char *path,
                     struct error *err)
{
    RANKWISE_ZONE("write checkpoint");
    char temporary[PATH_MAX], *name = file_temporary_name(path);
    snprintf(temporary, sizeof temporary, "%s", name);
    free(name);
    world_share(temporary, sizeof temporary);

    fenv_t traps;
    checkpoint_enter_library(&traps);
    int status = write_under(temporary, field, moment, path, err);
    fesetenv(&traps);
    if (status < 0 && world_rank() == 0)
        unlink(temporary);
    return status;
}

int checkpoint_read(struct field *field, const char *path, struct error *err)
{
    fenv_t traps;
    checkpoint_enter_library(&traps);
    int status = move_cells(field, path, RESTORE, err);
    fesetenv(&traps);
    return status;
}
