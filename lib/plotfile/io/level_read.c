/* level_read.c: Cell_H, which is also the header of a bare MultiFab; and a bare FAB. */
#include "common/error.h"
#include "common/index.h"
#include "common/memory.h"
#include "plotfile/io/record.h"

#include <stdlib.h>

enum version { WITH_LINES = 1, NO_RANGES, RANGES_BY_BOX, RANGES_BY_LEVEL };

/* The data files that a level has named so far. */
struct known_files {
    struct name_index names;
    int *numbers; /* by id */
};

static void scan_ghost(struct scanner *scanner, int32_t ghost[3])
{
    enum { WIDEST = 1000000 };
    scan_line(scanner, "ghost width");
    int dim = 0;
    if (*scanner->at == '(')
        scan_cell(scanner, &dim, ghost);
    else
        ghost[0] = ghost[1] = ghost[2] = (int32_t)scan_integer(scanner, 0, WIDEST);
    for (int axis = 0; axis < 3; axis++)
        if (ghost[axis] < 0 || ghost[axis] > WIDEST)
            scan_fail(scanner, "%d is not from 0 to %d", ghost[axis], WIDEST);
}

static void scan_boxes(struct scanner *scanner, int *dim, struct plotfile_level *grid)
{
    scan_line(scanner, "number of boxes");
    scan_expect(scanner, "(");
    grid->box_count = scan_count(scanner, MOST_BOXES, (int)strlen("((0)(0)(0))\n"));
    grid->boxes = xcalloc(grid->box_count, sizeof *grid->boxes);
    for (size_t box = 0; box < grid->box_count && !scanner->failed; box++) {
        int32_t nodal[3];
        scan_line(scanner, "boxes");
        scan_box(scanner, dim, &grid->boxes[box], box ? nodal : grid->nodal);
        if (box && memcmp(nodal, grid->nodal, sizeof nodal) != 0)
            scan_fail(scanner, "its index type is not that of the first box");
    }
    scan_line(scanner, "end of the boxes");
    scan_expect(scanner, ")");
}

/* The number of the data file that is named next. */
static int scan_file(struct scanner *scanner, struct plotfile *file, struct known_files *known)
{
    const char *name = scanner->at + strspn(scanner->at, " \t");
    size_t length = strcspn(name, " \t");
    scanner->at = name + length;
    if (!*scanner->at)
        scan_fail(scanner, "expected a file name and an offset");
    if (scanner->failed)
        return 0;
    char *own = xstrndup(name, length);
    uint32_t count = known->names.count, id = name_index_add(&known->names, own);
    if (id == count) {
        int folder = (int)(basename(scanner->path) - scanner->path);
        char *path = xasprintf("%.*s%s", folder, scanner->path, own);
        struct error cause;
        if ((*APPEND(known->numbers, count) = source_add_file(file, path, &cause)) < 0)
            scan_fail(scanner, "%s", cause.text);
    }
    free(own);
    return known->numbers[id];
}

static void scan_places(struct scanner *scanner, struct plotfile *file, int level)
{
    int64_t count = (int64_t)file->mesh.levels[level].box_count;
    scan_integer_line(scanner, "number of FabOnDisk lines", count, count);
    if (scanner->failed)
        return;
    struct place *places = file->stores[level].places = xcalloc(count, sizeof *places);
    struct known_files known = {0};
    for (int64_t box = 0; box < count && !scanner->failed; box++) {
        scan_line(scanner, "FabOnDisk");
        scan_expect(scanner, "FabOnDisk:");
        places[box].file = scan_file(scanner, file, &known);
        places[box].offset = scan_integer(scanner, 0, INT64_MAX);
    }
    name_index_clear(&known.names);
    free(known.numbers);
}

/* Minima and maxima cannot be trusted, so they are only checked to be there. Large tables can be a
 * tenth of the plotfile, and of those only the end is read. */
static void skip_tables(struct scanner *scanner, int64_t box_count, int variable_count,
                        enum version version)
{
    enum { READ_WHOLE = 1024 * 1024, LAST_BYTES = 512 };
    const char *field = "tables of minima and maxima";
    if (scanner->size - scanner->offset <= READ_WHOLE) {
        scan_skip_lines(scanner, field, variable_count ? 2 * (box_count + 1) : 2);
    } else {
        scan_skip_to_end(scanner, LAST_BYTES);
        do
            scan_line(scanner, field);
        while (!scanner->failed && *scanner->at != '(' && scanner->size - scanner->offset > 2);
        if (version == RANGES_BY_BOX)
            return;
    }
    if (!scanner->line_ended)
        scan_fail(scanner, "the line has no end; was the file cut short?");
    if (version == RANGES_BY_BOX)
        scan_line(scanner, field);
}

static void scan_tail(struct scanner *scanner, struct plotfile *file, int level,
                      enum version version)
{
    int64_t box_count = (int64_t)file->mesh.levels[level].box_count;
    if (version == RANGES_BY_LEVEL)
        scan_skip_lines(scanner, "minima and maxima", file->stored_variables ? 2 : 0);
    if (version == WITH_LINES || version == RANGES_BY_BOX)
        skip_tables(scanner, box_count, file->stored_variables, version);
    else
        scan_line(scanner, "number format");
    scanner->field = "number format";
    if (version != WITH_LINES)
        file->stores[level].encoding = record_scan_descriptor(scanner);
}

static int learn_encoding(struct plotfile *file, int level, struct error *err)
{
    struct store *store = &file->stores[level];
    struct record_head head = {.dim = file->mesh.dim};
    if (record_read_head(&head, file->files[store->places[0].file].path, store->places[0].offset,
                         err) < 0)
        return -1;
    store->encoding = head.encoding;
    return 0;
}

int source_read_level(struct plotfile *file, int level, const char *header, struct error *err)
{
    struct plotfile_level *grid = &file->mesh.levels[level];
    struct scanner scanner;
    scan_open(&scanner, header, 0, err);
    enum version version = scan_integer_line(&scanner, "version", WITH_LINES, RANGES_BY_LEVEL);
    scan_line(&scanner, "how it was written");
    int count = (int)scan_integer_line(&scanner, "number of components", 0, MOST_VARIABLES);
    if (file->kind == SOURCE_PLOTFILE && count != file->stored_variables)
        scan_fail(&scanner, "%d, but the Header names %d variables", count, file->stored_variables);
    file->stored_variables = count;
    scan_ghost(&scanner, grid->ghost);
    scan_boxes(&scanner, &file->mesh.dim, grid);
    scan_places(&scanner, file, level);
    if (grid->box_count)
        scan_tail(&scanner, file, level, version);
    if (scan_close(&scanner) < 0)
        return -1;

    for (int axis = file->mesh.dim; axis < 3; axis++)
        grid->ghost[axis] = 0;
    file->stores[level].has_lines = version == WITH_LINES;
    if (version == WITH_LINES && grid->box_count && count && learn_encoding(file, level, err) < 0)
        return -1;
    return source_check_sizes(file, level, err);
}

int source_read_fab(struct plotfile *file, struct error *err)
{
    struct record_head head = {0};
    if (source_add_file(file, xstrdup(file->path), err) < 0 ||
        record_read_head(&head, file->path, 0, err) < 0)
        return -1;
    struct plotfile_level *grid = &file->mesh.levels[0];
    file->mesh.dim = head.dim;
    file->stored_variables = head.variable_count;
    memcpy(grid->nodal, head.nodal, sizeof grid->nodal);
    *APPEND(grid->boxes, grid->box_count) = head.box;
    file->stores[0].places = xcalloc(1, sizeof(struct place));
    file->stores[0].encoding = head.encoding;
    file->stores[0].has_lines = true;
    if (source_check_sizes(file, 0, err) < 0)
        return -1;
    double end =
        head.length + box_size(&head.box) * head.variable_count * encoding_width(head.encoding);
    if (head.encoding < ENCODING_TEXT && (double)file->files[0].size > end + (double)strlen("FAB"))
        return error_set(err,
                         "%s: more follows the first FAB; if this is part of a MultiFab, name "
                         "its _H file",
                         file->path);
    return 0;
}
