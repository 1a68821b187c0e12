/* source.c: an open plotfile's data files, boxes and variables. */
#include "plotfile/io/source.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "plotfile/io/index.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>

int source_add_file(struct plotfile *file, char *path, struct error *err)
{
    struct stat info;
    struct data_file *added = APPEND(file->files, file->file_count);
    added->path = path;
    if (stat(path, &info) < 0)
        return error_system(err, "%s", path);
    if (!S_ISREG(info.st_mode))
        return error_set(err, "%s: not a plain file", path);
    added->size = info.st_size;
    return (int)file->file_count - 1;
}

struct plotfile_box source_stored_box(const struct plotfile *file, int level, size_t box)
{
    const struct plotfile_level *grid = &file->mesh.levels[level];
    const struct plotfile_box *uncut = file->stores[level].uncut;
    return box_grow(uncut ? &uncut[box] : &grid->boxes[box], grid->ghost);
}

int source_check_sizes(const struct plotfile *file, int level, struct error *err)
{
    const struct store *store = &file->stores[level];
    double cell_bytes =
        encoding_width(store->encoding) * (store->split ? 1 : file->stored_variables);
    double needed = 0, present = 0;
    for (size_t box = 0; box < file->mesh.levels[level].box_count; box++) {
        const struct place *place = &store->places[box];
        struct plotfile_box stored = source_stored_box(file, level, box);
        double bytes = box_size(&stored) * cell_bytes, end = (double)place->offset + bytes;
        if (end > (double)file->files[place->file].size)
            return error_set(err,
                             "%s: the data of box %zu on level %d end at byte %.0f or later, but "
                             "there are only %" PRId64 "; was it cut short?",
                             file->files[place->file].path, box, level, end,
                             file->files[place->file].size);
        needed += bytes;
    }
    for (size_t i = 0; i < file->file_count; i++)
        present += (double)file->files[i].size;
    if (needed > present)
        return error_set(err, "%s: the offsets of level %d give several boxes the same data",
                         file->path, level);
    return 0;
}

const struct box_index *source_index(const struct plotfile *file, int level)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct store *store = (struct store *)&file->stores[level];
    if (!store->index) {
        const struct plotfile_level *grid = &file->mesh.levels[level];
        pthread_mutex_lock(&lock);
        if (!store->index)
            store->index = box_index_create(grid->boxes, grid->box_count);
        pthread_mutex_unlock(&lock);
    }
    return store->index;
}

bool source_is_float32(const struct plotfile *file)
{
    for (int level = 0; level < file->mesh.level_count; level++)
        if (file->mesh.levels[level].box_count && encoding_width(file->stores[level].encoding) != 4)
            return false;
    return true;
}

const struct plotfile_mesh *plotfile_mesh(const struct plotfile *file)
{
    return &file->mesh;
}

const struct plotfile_species *plotfile_species(const struct plotfile *file, int species)
{
    return species >= 0 && species < file->species_count ? &file->species[species].about : NULL;
}

int plotfile_variable(const struct plotfile *file, const char *name, struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    for (int variable = 0; variable < mesh->variable_count; variable++)
        if (strcmp(mesh->variables[variable], name) == 0)
            return variable;

    const char *nearest =
        text_nearest(name, (const char *const *)mesh->variables, mesh->variable_count);
    if (nearest)
        return error_set(err, "%s has no variable '%s'; did you mean '%s'?", file->path, name,
                         nearest);
    char known[512] = "none";
    size_t used = 0;
    for (int variable = 0; variable < mesh->variable_count && used < sizeof known; variable++)
        used += snprintf(known + used, sizeof known - used, "%s'%s'", variable ? ", " : "",
                         mesh->variables[variable]);
    return error_set(err, "%s has no variable '%s'; it has %s%s", file->path, name, known,
                     used < sizeof known ? "" : "...");
}
