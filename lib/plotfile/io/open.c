/* open.c: telling what kind of file a path is, opening it and closing it. */
#include "plotfile/io/source.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "plotfile/io/h5.h"
#include "plotfile/io/index.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
