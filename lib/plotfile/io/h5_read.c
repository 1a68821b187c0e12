/* h5_read.c: HDF5 plotfiles in the Chombo layout: AMReX's two kinds, Chombo's own, and ours. Only
 * the description goes through HDF5. Values that lie plainly in the file are read like any others.
 * share/doc/reference/convert-plotfile.md lists the attributes. */
#include "common/error.h"
#include "common/memory.h"
#include "plotfile/io/h5.h"

#include <stdlib.h>

struct reading {
    const struct hdf5 *h5;
    hdf5_id root;
    struct plotfile *file;
    int64_t file_size;
    struct error *err;
};

static int unfit(const struct reading *in, const char *name)
{
    return error_set(in->err, "%s is missing, or has the wrong shape", name);
}

static int get_integer(const struct reading *in, hdf5_id object, const char *name, int min, int max)
{
    int32_t value;
    if (!in->h5->get(object, name, HDF5_INT32, &value, 1))
        return unfit(in, name);
    if (value < min || value > max)
        return error_set(in->err, "%s: %d is not from %d to %d", name, value, min, max);
    return value;
}

static int get_names(const struct reading *in, hdf5_id object, const char *stem, int count,
                     char ***names, int *name_count)
{
    for (int i = 0; i < count; i++) {
        char *name = in->h5->get_text(object, hdf5_numbered(stem, i).text);
        if (!name)
            return unfit(in, hdf5_numbered(stem, i).text);
        *APPEND(*names, *name_count) = name;
    }
    return 0;
}

/* A whole dataset of COUNT items, for the caller to free. */
static void *get_table(const struct reading *in, hdf5_id group, const char *name,
                       enum hdf5_type type, size_t count, size_t size)
{
    void *items = xcalloc(count, size);
    if (!count || in->h5->read(in->h5->child(group, name), type, 0, (int64_t)count, items))
        return items;
    free(items);
    unfit(in, name);
    return NULL;
}

/* Returns its number among the data files. */
static int add_dataset(const struct reading *in, hdf5_id group, const char *name,
                       struct hdf5_layout *layout)
{
    struct plotfile *file = in->file;
    hdf5_id dataset = in->h5->child(group, name);
    if (!in->h5->describe(dataset, layout))
        return unfit(in, name);
    int64_t size = layout->count * layout->packing.width;
    /* No filter shrinks data a millionfold. */
    if (layout->offset >= 0 ? size > in->file_size - layout->offset : size >> 20 > in->file_size)
        return error_set(in->err, "%s is larger than the file; was it cut short?", name);
    *APPEND(file->files, file->file_count) = (struct data_file){
        .path = xstrdup(file->path),
        .start = layout->offset,
        .size = size,
        .dataset = layout->offset < 0 ? in->h5->retain(dataset) : 0,
        .packing = layout->packing,
    };
    return (int)file->file_count - 1;
}

static void shift_back(struct plotfile_box *box, const int32_t shift[3])
{
    for (int axis = 0; axis < 3; axis++) {
        box->lo[axis] = (int32_t)((int64_t)box->lo[axis] - shift[axis]);
        box->hi[axis] = (int32_t)((int64_t)box->hi[axis] - shift[axis]);
    }
}

static int read_boxes(const struct reading *in, hdf5_id group, struct plotfile_level *grid)
{
    const struct hdf5 *h5 = in->h5;
    int dim = in->file->mesh.dim;
    struct hdf5_layout layout;
    if (!h5->get(group, "prob_domain", HDF5_BOX, &grid->domain, 1))
        return unfit(in, "prob_domain");
    if (!h5->describe(h5->child(group, "boxes"), &layout) || layout.count > in->file_size ||
        layout.count > MOST_BOXES)
        return unfit(in, "boxes");
    if (!(grid->boxes = get_table(in, group, "boxes", HDF5_BOX, layout.count, sizeof *grid->boxes)))
        return -1;
    grid->box_count = layout.count;

    int32_t shift[3] = {0};
    h5->get(group, "index_shift", HDF5_INT32, shift, dim);
    shift_back(&grid->domain, shift);
    for (size_t box = 0; box < grid->box_count; box++)
        shift_back(&grid->boxes[box], shift);
    h5->read(h5->child(group, "boxcenter"), HDF5_CELL, 0, 1, grid->nodal);
    h5->get(h5->child(group, "data_attributes"), "outputGhost", HDF5_WIDTHS, grid->ghost, 1);
    for (int axis = 0; axis < 3; axis++)
        if ((grid->nodal[axis] & ~1) || grid->ghost[axis] < 0 || grid->ghost[axis] > 1000)
            return unfit(in, grid->nodal[axis] & ~1 ? "boxcenter" : "outputGhost");
    return 0;
}

static int read_geometry(const struct reading *in, hdf5_id group, int level)
{
    const struct hdf5 *h5 = in->h5;
    struct plotfile_mesh *mesh = &in->file->mesh;
    struct plotfile_level *grid = &mesh->levels[level];
    if (!h5->get(group, "Vec_dx", HDF5_FLOAT64, grid->dx, mesh->dim) &&
        !h5->get(group, "vec_dx", HDF5_POINT, grid->dx, 1)) {
        if (!h5->get(group, "dx", HDF5_FLOAT64, grid->dx, 1))
            return unfit(in, "dx");
        for (int axis = 1; axis < mesh->dim; axis++)
            grid->dx[axis] = grid->dx[0];
    }
    if (!h5->get(group, "steps", HDF5_INT64, &grid->step, 1))
        h5->get(in->root, "iteration", HDF5_INT64, &grid->step, 1);
    if (level > 0 || (h5->get(group, "prob_lo", HDF5_FLOAT64, mesh->prob_lo, mesh->dim) &&
                      h5->get(group, "prob_hi", HDF5_FLOAT64, mesh->prob_hi, mesh->dim)))
        return 0;
    double origin[3] = {0};
    h5->get(in->root, "prob_lo", HDF5_POINT, origin, 1);
    for (int axis = 0; axis < mesh->dim; axis++) {
        mesh->prob_lo[axis] = origin[axis] + grid->domain.lo[axis] * grid->dx[axis];
        mesh->prob_hi[axis] = origin[axis] + (grid->domain.hi[axis] + 1.0) * grid->dx[axis];
    }
    return 0;
}

/* Returns the first dataset's number among the data files. */
static int add_values(const struct reading *in, hdf5_id group, struct store *store)
{
    struct hdf5_layout layout, other;
    int first = add_dataset(in, group, "data:datatype=0", &layout);
    if (first < 0)
        return -1;
    store->encoding = layout.packing.width == 4 ? ENCODING_FLOAT32 : ENCODING_FLOAT64;
    store->split = in->h5->child(group, "data:datatype=1") >= 0;
    for (int variable = 1; store->split && variable < in->file->stored_variables; variable++) {
        struct hdf5_name name = hdf5_numbered("data:datatype=", variable);
        if (add_dataset(in, group, name.text, &other) < 0)
            return -1;
        if (other.count != layout.count || other.packing.width != layout.packing.width)
            return unfit(in, name.text);
    }
    return first;
}

static int read_places(const struct reading *in, hdf5_id group, int level)
{
    struct plotfile *file = in->file;
    struct store *store = &file->stores[level];
    size_t count = file->mesh.levels[level].box_count;
    int data = add_values(in, group, store), status = 0;
    int64_t *offsets =
        data < 0 ? NULL : get_table(in, group, "data:offsets=0", HDF5_INT64, count + 1, 8);
    if (!offsets)
        return -1;
    int width = encoding_width(store->encoding);
    store->places = xcalloc(count, sizeof *store->places);
    for (size_t box = 0; box < count && status == 0; box++) {
        struct plotfile_box stored = source_stored_box(file, level, box);
        double due = box_size(&stored) * (store->split ? 1 : file->stored_variables);
        if (offsets[box] < 0 || offsets[box + 1] > file->files[data].size / width ||
            (double)offsets[box + 1] - (double)offsets[box] != due)
            status = error_set(in->err, "data:offsets=0 does not fit box %zu, or the data", box);
        else
            store->places[box] = (struct place){.offset = offsets[box] * width, .file = data};
    }
    free(offsets);
    return status;
}

static hdf5_id level_group(const struct reading *in, int level)
{
    return in->h5->child(in->root, hdf5_numbered("level_", level).text);
}

static int read_mesh(const struct reading *in)
{
    struct plotfile_mesh *mesh = &in->file->mesh;
    hdf5_id global = in->h5->child(in->root, "Chombo_global");
    if (global < 0)
        return error_set(in->err,
                         "it has no Chombo_global, so it is not a plotfile in the Chombo layout");
    int levels, variables;
    if ((mesh->dim = get_integer(in, global, "SpaceDim", 1, 3)) < 0 ||
        (levels = get_integer(in, in->root, "num_levels", 1, MOST_LEVELS)) < 0 ||
        (variables = get_integer(in, in->root, "num_components", 0, MOST_VARIABLES)) < 0 ||
        get_names(in, in->root, "component_", variables, &mesh->variables, &mesh->variable_count) <
            0)
        return -1;
    in->h5->set_dim(mesh->dim);
    in->file->stored_variables = variables;
    mesh->levels = xcalloc(levels, sizeof *mesh->levels);
    mesh->level_count = levels;
    int32_t coordinates = 0;
    in->h5->get(in->root, "coordinate_system", HDF5_INT32, &coordinates, 1);
    mesh->coordinates = coordinates;
    if (!in->h5->get(in->root, "time", HDF5_FLOAT64, &mesh->time, 1))
        in->h5->get(level_group(in, 0), "time", HDF5_FLOAT64, &mesh->time, 1);

    for (int level = 0; level < levels; level++) {
        hdf5_id group = level_group(in, level);
        if (read_boxes(in, group, &mesh->levels[level]) < 0 || read_geometry(in, group, level) < 0)
            return error_prefix(in->err, "level_%d", level);
    }
    if (mesh_check(mesh, in->err) < 0)
        return -1;
    for (int level = 0; level < levels; level++)
        if (read_places(in, level_group(in, level), level) < 0)
            return error_prefix(in->err, "level_%d", level);
    return 0;
}

/* A species' name becomes that of a folder when the file is converted back. */
static bool is_folder_name(const char *name)
{
    return *name && *name != '.' && !strchr(name, '/') && strcmp(name, "Header") != 0 &&
           strncmp(name, "Level_", 6) != 0;
}

static int read_columns(const struct reading *in, hdf5_id group, struct species *species)
{
    struct plotfile_species *about = &species->about;
    char *version = in->h5->get_text(group, "version");
    if (!version || !species_set_version(species, version) || strpbrk(version, "\r\n"))
        return unfit(in, "version");
    if (!(about->name = in->h5->get_text(group, "name")) || !is_folder_name(about->name))
        return unfit(in, "name");
    species_begin_columns(species, in->file->mesh.dim);
    int most = MOST_PARTICLE_COLUMNS / 2;
    if ((about->real_count = get_integer(in, group, "num_reals", 0, most)) < 0 ||
        (about->int_count = get_integer(in, group, "num_ints", 0, most)) < 0 ||
        (species->row_width = get_integer(in, group, "row_width", 1, 3 * MOST_PARTICLE_COLUMNS)) <
            0 ||
        get_names(in, group, "component_", about->real_count + about->int_count, &about->columns,
                  &about->column_count) < 0)
        return -1;
    species->slots = get_table(in, group, "columns", HDF5_INT32, about->column_count, 4);
    for (int i = 0; species->slots && i < about->column_count; i++)
        if (species->slots[i] < 0 || species->slots[i] >= species->row_width)
            return unfit(in, "columns");
    return species->slots ? 0 : -1;
}

static int read_swarms(const struct reading *in, hdf5_id group, struct species *species, int level)
{
    size_t boxes = in->file->mesh.levels[level].box_count;
    struct hdf5_layout layout;
    int data = add_dataset(in, level_group(in, level), "particles:data", &layout);
    struct hdf5_name name = hdf5_numbered("level_", level);
    int64_t *spans = data < 0 ? NULL : get_table(in, group, name.text, HDF5_INT64, 2 * boxes, 8);
    if (!spans)
        return -1;
    int64_t rows = layout.packing.width == 8 ? layout.count / species->row_width : 0;
    int64_t *total = &species->about.count_per_level[level];
    int status = 0;
    for (size_t box = 0; box < boxes && status == 0; box++) {
        int64_t first = spans[2 * box], count = spans[2 * box + 1];
        if (first < 0 || count < 0 || count > rows - first || (*total += count) > rows)
            status = unfit(in, name.text);
        else if (count)
            *APPEND(species->swarms, species->swarm_count) =
                (struct swarm){level, data, first * species->row_width * 8, count};
    }
    species->about.count += *total;
    free(spans);
    return status;
}

static int read_species(const struct reading *in, hdf5_id group)
{
    struct species *species = APPEND(in->file->species, in->file->species_count);
    struct plotfile_species *about = &species->about;
    species->has_integers = true;
    if (read_columns(in, group, species) < 0 ||
        (about->level_count = get_integer(in, group, "num_levels", 1, in->file->mesh.level_count)) <
            0)
        return -1;
    about->count_per_level = xcalloc(about->level_count, sizeof *about->count_per_level);
    for (int level = 0; level < about->level_count; level++)
        if (read_swarms(in, group, species, level) < 0)
            return -1;
    return 0;
}

static int read_root(const struct reading *in)
{
    struct plotfile *file = in->file;
    if (in->root < 0)
        return error_set(in->err, "HDF5 cannot open it; was it cut short?");
    int32_t version = 1;
    in->h5->get(in->root, "rankwise_version", HDF5_INT32, &version, 1);
    if (version > 1)
        return error_set(in->err, "rankwise_version is %d, so it needs a newer Rankwise", version);
    if (read_mesh(in) < 0)
        return -1;
    hdf5_id group;
    while ((group = in->h5->child(in->root, hdf5_numbered("Species/", file->species_count).text)) >=
           0)
        if (read_species(in, group) < 0)
            return error_prefix(in->err, "Species/%d", file->species_count - 1);
    if (!file->species_count && in->h5->child(in->root, "level_0/particles:data") >= 0)
        words_add(
            &file->unread,
            "the particles in 'particles:data' were written by another program, and are not read");
    return 0;
}

int source_read_hdf5(struct plotfile *file, struct error *err)
{
    file->kind = SOURCE_HDF5;
    if (source_add_file(file, xstrdup(file->path), err) < 0)
        return -1;
    struct reading in = {.file = file, .file_size = file->files[0].size, .err = err};
    if (!(in.h5 = hdf5_enter(file->path, err)))
        return -1;
    in.root = in.h5->open(file->path);
    int status = read_root(&in) < 0 ? error_prefix(err, "%s", file->path) : 0;
    struct error ignored;
    hdf5_leave(file->path, &ignored);
    return status;
}
