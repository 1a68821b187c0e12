/* draft.c: the hidden folder that a plotfile is built in, and where each box goes. */
#include "plotfile/io/draft.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "plotfile/io/box.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are written as they lie");

int draft_record_line(const struct plotfile_draft *draft, int level, size_t box,
                      char line[RECORD_LINE_BYTES])
{
    const struct plotfile_mesh *mesh = draft->mesh;
    const struct plotfile_level *grid = &mesh->levels[level];
    const char *descriptor = draft->storage.float32
                                 ? "((8, (32 8 23 0 1 9 0 127)),(4, (4 3 2 1)))"
                                 : "((8, (64 11 52 0 1 12 0 1023)),(8, (8 7 6 5 4 3 2 1)))";
    char *at = stpcpy(stpcpy(line, "FAB "), descriptor);
    at = stpcpy(at, box_text(&grid->boxes[box], grid->nodal, mesh->dim).text);
    return (int)(stpcpy(at, draft->line_end) - line);
}

static struct record *lay_out(const struct plotfile_draft *draft, int level)
{
    const struct plotfile_level *grid = &draft->mesh->levels[level];
    int64_t cell_bytes = (int64_t)draft->mesh->variable_count * (draft->storage.float32 ? 4 : 8);
    size_t files = draft->storage.file_count > 0 ? draft->storage.file_count : 1;
    if (files > grid->box_count)
        files = grid->box_count;

    struct record *records = xcalloc(grid->box_count, sizeof *records);
    int64_t offset = 0;
    for (size_t box = 0; box < grid->box_count; box++) {
        char line[RECORD_LINE_BYTES];
        int32_t file = (int32_t)(box * files / grid->box_count);
        if (box && file != records[box - 1].file)
            offset = 0;
        records[box] = (struct record){offset, file, draft_record_line(draft, level, box, line)};
        offset += records[box].line_length + box_cells(&grid->boxes[box]) * cell_bytes;
    }
    return records;
}

static int check_names(const struct plotfile_mesh *mesh, struct error *err)
{
    for (int variable = 0; variable < mesh->variable_count; variable++)
        if (strpbrk(mesh->variables[variable], "\r\n"))
            return error_set(err, "the name of variable %d holds a line break", variable);
    return 0;
}

struct plotfile_draft *plotfile_draft_join(const char *folder, const struct plotfile_mesh *mesh,
                                           struct plotfile_storage storage, struct error *err)
{
    if (mesh_check(mesh, err) < 0 || check_names(mesh, err) < 0)
        return NULL;
    struct plotfile_draft *draft = xcalloc(1, sizeof *draft);
    *draft = (struct plotfile_draft){.mesh = mesh, .storage = storage, .folder = xstrdup(folder)};
    snprintf(draft->line_end, sizeof draft->line_end, " %d\n", mesh->variable_count);
    draft->records = xcalloc(mesh->level_count, sizeof *draft->records);
    for (int level = 0; level < mesh->level_count; level++)
        draft->records[level] = lay_out(draft, level);
    return draft;
}

static int make_folders(const struct plotfile_draft *draft, struct error *err)
{
    int status = 0;
    for (int level = 0; level < draft->mesh->level_count && status == 0; level++) {
        char *folder = xasprintf("%s/Level_%d", draft->folder, level);
        if (file_make_folders(folder, err) < 0)
            status = error_system(err, "creating %s", draft->path);
        free(folder);
    }
    return status;
}

struct plotfile_draft *plotfile_draft_create(const char *path, const struct plotfile_mesh *mesh,
                                             struct plotfile_storage storage, struct error *err)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    char *name = xstrndup(path, length), *folder = file_temporary_name(name);
    struct plotfile_draft *draft = plotfile_draft_join(folder, mesh, storage, err);
    free(folder);
    if (!draft) {
        error_prefix(err, "writing %s", name);
        free(name);
        return NULL;
    }
    draft->path = name;
    if (make_folders(draft, err) == 0)
        return draft;
    plotfile_draft_close(draft);
    return NULL;
}

const char *plotfile_draft_folder(const struct plotfile_draft *draft)
{
    return draft->folder;
}

int draft_open_output(const struct plotfile_draft *draft, struct output *output, struct error *err,
                      const char *format, ...)
{
    char name[PATH_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(name, sizeof name, format, args);
    va_end(args);
    char *path = xasprintf("%s/%s", draft->folder, name);
    int status = output_open(output, path, err);
    free(path);
    return status;
}

void plotfile_draft_close(struct plotfile_draft *draft)
{
    if (!draft)
        return;
    struct error ignored;
    if (draft->path)
        file_remove_tree(draft->folder, &ignored);
    for (int level = 0; level < draft->mesh->level_count; level++)
        free(draft->records[level]);
    free(draft->records);
    free(draft->folder);
    free(draft->path);
    free(draft);
}
