/* source.c: telling what kind of file a path is, opening it and closing it. */
#include "plotfile/io/source.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "plotfile/io/h5.h"
#include "plotfile/io/index.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* A bare file has no geometry, so it gets cells of size 1 that lie at their indices. */
static int finish_bare(struct plotfile *file, struct error *err)
{
    struct plotfile_mesh *mesh = &file->mesh;
    struct plotfile_level *grid = &mesh->levels[0];
    if (!grid->box_count)
        return error_set(err, "%s: it has no boxes", file->path);
    mesh->time = NAN;
    grid->domain = box_around(grid->boxes, grid->box_count);
    for (int axis = 0; axis < mesh->dim; axis++) {
        if (box_length(&grid->domain, axis) > 1)
            grid->domain.hi[axis] -= grid->nodal[axis];
        grid->dx[axis] = 1;
        mesh->prob_lo[axis] = grid->domain.lo[axis];
        mesh->prob_hi[axis] = grid->domain.hi[axis] + 1;
    }
    while (mesh->variable_count < file->stored_variables) {
        char *name = xasprintf("comp%d", mesh->variable_count);
        *APPEND(mesh->variables, mesh->variable_count) = name;
    }
    return mesh_check(mesh, err) < 0 ? error_prefix(err, "%s", file->path) : 0;
}

/* HEADER is NULL for a FAB. */
static int read_bare(struct plotfile *file, const char *header, struct error *err)
{
    file->kind = header ? SOURCE_MULTIFAB : SOURCE_FAB;
    file->mesh.levels = xcalloc(1, sizeof *file->mesh.levels);
    file->mesh.level_count = 1;
    if ((header ? source_read_level(file, 0, header, err) : source_read_fab(file, err)) < 0)
        return -1;
    return finish_bare(file, err);
}

static int read_plain_file(struct plotfile *file, struct error *err)
{
    char magic[9] = "";
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t got = fd < 0 ? -1 : read(fd, magic, sizeof magic - 1);
    if (got < 0)
        error_system(err, "%s", file->path);
    if (fd >= 0)
        close(fd);
    if (got < 0)
        return -1;

    if (strcmp(magic, "\x89HDF\r\n\x1a\n") == 0)
        return source_read_hdf5(file, err);
    if (text_starts_with(magic, "FAB"))
        return read_bare(file, NULL, err);
    if (text_ends_with(file->path, "_H"))
        return read_bare(file, file->path, err);
    if (strcmp(basename(file->path), "Header") != 0)
        return error_set(err, "%s: not a plotfile, MultiFab, FAB or HDF5 file", file->path);
    char *slash = strrchr(file->path, '/');
    if (slash)
        *slash = '\0';
    else
        memcpy(file->path, ".", 2);
    return source_read_folder(file, err);
}

static int read_any(struct plotfile *file, struct error *err)
{
    struct stat info;
    if (stat(file->path, &info) == 0)
        return S_ISDIR(info.st_mode) ? source_read_folder(file, err) : read_plain_file(file, err);
    error_system(err, "%s", file->path);
    char *header = xasprintf("%s_H", file->path);
    int status = access(header, F_OK) == 0 ? read_bare(file, header, err) : -1;
    free(header);
    return status;
}

struct plotfile *plotfile_open(const char *path, struct error *err)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    struct plotfile *file = xcalloc(1, sizeof *file);
    file->path = xstrndup(path, length);
    if (read_any(file, err) == 0)
        return file;
    plotfile_close(file);
    return NULL;
}

void plotfile_close(struct plotfile *file)
{
    if (!file)
        return;
    for (int level = 0; level < MOST_LEVELS; level++) {
        free(file->stores[level].places);
        free(file->stores[level].uncut);
        box_index_destroy(file->stores[level].index);
    }
    for (size_t i = 0; i < file->file_count; i++) {
        hdf5_release(file->files[i].dataset);
        free(file->files[i].path);
    }
    for (int i = 0; i < file->species_count; i++)
        species_free(&file->species[i]);
    mesh_free(&file->mesh);
    words_clear(&file->extras);
    words_clear(&file->unread);
    free(file->species);
    free(file->files);
    free(file->variable_slots);
    free(file->path);
    free(file);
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
