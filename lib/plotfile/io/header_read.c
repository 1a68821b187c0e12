/* header_read.c: a plotfile's folder: its Header, and what lies beside the levels. */
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "plotfile/io/scan.h"
#include "plotfile/io/source.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* What the Header says of a level, to be checked against the level's own header. */
struct claim {
    int64_t ratio, box_count;
    char *prefix;
};

static void scan_reals(struct scanner *scanner, const char *field, double *reals, int count)
{
    scan_line(scanner, field);
    for (int i = 0; i < count; i++)
        if (!isfinite(reals[i] = scan_real(scanner)))
            scan_fail(scanner, "it is not finite");
}

static void scan_variables(struct scanner *scanner, struct plotfile_mesh *mesh)
{
    scan_line(scanner, "version");
    if (strcasestr(scanner->at, "checkpoint"))
        scan_fail(scanner, "this is a checkpoint, not a plotfile");
    if (text_starts_with(scanner->at, "Version_"))
        scan_fail(scanner, "these are particles; name the plotfile that holds them");
    int64_t count = scan_integer_line(scanner, "number of variables", 0, MOST_VARIABLES);
    for (int64_t i = 0; i < count && !scanner->failed; i++) {
        scan_any_line(scanner, "variable names");
        *APPEND(mesh->variables, mesh->variable_count) = scan_rest(scanner);
    }
}

static void scan_domains(struct scanner *scanner, struct plotfile_mesh *mesh, struct claim *claims)
{
    /* With one level, the line of ratios is empty or holds a surplus entry. */
    scan_line(scanner, "refinement ratios");
    for (int level = 0; level + 1 < mesh->level_count; level++)
        claims[level].ratio = scan_integer(scanner, 1, BOX_INDEX_LIMIT);
    if (mesh->level_count > 1 || *scanner->at != '(')
        scan_line(scanner, "");
    scanner->field = "domains";
    for (int level = 0; level < mesh->level_count; level++) {
        int32_t nodal[3];
        struct plotfile_box *domain = &mesh->levels[level].domain;
        scan_box(scanner, &mesh->dim, domain, nodal);
        for (int axis = 0; axis < 3 && !scanner->failed; axis++)
            domain->hi[axis] -= nodal[axis];
    }
}

static void scan_geometry(struct scanner *scanner, struct plotfile_mesh *mesh, struct claim *claims)
{
    mesh->dim = (int)scan_integer_line(scanner, "dimension", 1, 3);
    scan_line(scanner, "time");
    mesh->time = scan_real(scanner);
    mesh->level_count = (int)scan_integer_line(scanner, "finest level", 0, MOST_LEVELS - 1) + 1;
    mesh->levels = xcalloc(mesh->level_count, sizeof *mesh->levels);
    scan_reals(scanner, "prob_lo", mesh->prob_lo, mesh->dim);
    scan_reals(scanner, "prob_hi", mesh->prob_hi, mesh->dim);
    scan_domains(scanner, mesh, claims);
    scan_line(scanner, "steps");
    for (int level = 0; level < mesh->level_count; level++)
        mesh->levels[level].step = scan_integer(scanner, -INT64_MAX, INT64_MAX);
    for (int level = 0; level < mesh->level_count; level++)
        scan_reals(scanner, "cell sizes", mesh->levels[level].dx, mesh->dim);
    mesh->coordinates = scan_integer_line(scanner, "coordinate system", 0, PLOTFILE_SPHERICAL);
    scan_line(scanner, "boundary width");
}

static void scan_claim(struct scanner *scanner, int level, int dim, struct claim *claim)
{
    scan_line(scanner, "level number and box count");
    scan_integer(scanner, level, level);
    claim->box_count = scan_count(scanner, MOST_BOXES, 4 * dim);
    scan_line(scanner, "level's step");
    scan_skip_lines(scanner, "box extents", claim->box_count * dim);
    scan_line(scanner, "level's path");
    claim->prefix = scan_rest(scanner);
    if (strchr(claim->prefix, ' '))
        scan_fail(scanner, "found '%.40s'; is the box count right?", claim->prefix);
}

static int check_claim(const struct plotfile_mesh *mesh, int level, const struct claim *claim,
                       struct error *err)
{
    const struct plotfile_level *grid = &mesh->levels[level];
    if (grid->box_count != (size_t)claim->box_count)
        return error_set(err, "box count: level %d has %" PRId64 " here, but %zu in %s_H", level,
                         claim->box_count, grid->box_count, claim->prefix);
    if (level + 1 < mesh->level_count && claim->ratio != plotfile_ratio(mesh, level, 0))
        return error_set(err,
                         "refinement ratios: %" PRId64 " after level %d, but the domains give %d",
                         claim->ratio, level, plotfile_ratio(mesh, level, 0));
    /* Writers that grow a plotfile piece by piece can be a cell out. */
    for (int axis = 0; axis < mesh->dim; axis++) {
        double end = mesh_face(mesh, level, axis, grid->domain.hi[axis] + 1);
        if (fabs(end - mesh->prob_hi[axis]) >
            1.5 * mesh->levels[0].dx[axis] + 1e-4 * (end - mesh->prob_lo[axis]))
            return error_set(err, "cell sizes: level %d ends at %s = %g, but prob_hi is %g", level,
                             mesh_axis_name(mesh, axis), end, mesh->prob_hi[axis]);
    }
    if (!level_is_nodal(grid) && (double)level_cells(grid) > box_size(&grid->domain))
        return error_set(err, "level %d: the boxes in %s_H overlap", level, claim->prefix);
    return 0;
}

static int read_levels(struct plotfile *file, const char *header, const struct claim *claims,
                       struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    file->stored_variables = mesh->variable_count;
    for (int level = 0; level < mesh->level_count; level++) {
        char *path = xasprintf("%s/%s_H", file->path, claims[level].prefix);
        int status = source_read_level(file, level, path, err);
        free(path);
        if (status < 0)
            return -1;
    }
    int status = mesh_check(mesh, err);
    for (int level = 0; level < mesh->level_count && status == 0; level++)
        status = check_claim(mesh, level, &claims[level], err);
    return status < 0 ? error_prefix(err, "%s", header) : 0;
}

static bool is_mesh(const struct plotfile *file, const struct claim *claims, const char *name)
{
    size_t length = strlen(name);
    for (int level = 0; level < file->mesh.level_count; level++)
        if (claims[level].prefix && strncmp(claims[level].prefix, name, length) == 0 &&
            claims[level].prefix[length] == '/')
            return true;
    return name[0] == '.' || strcmp(name, "Header") == 0;
}

/* Some codes put further MultiFabs beside a level's own, such as the nodes of a terrain. */
static void list_companions(struct plotfile *file, const char *prefix)
{
    const char *own = basename(prefix);
    char *folder = xasprintf("%s/%.*s", file->path, (int)(own - prefix), prefix);
    struct words headers = {0};
    if (own != prefix)
        file_list(&headers, folder, "*_H");
    for (size_t i = 0; i < headers.count; i++) {
        char *name = headers.items[i];
        name[strlen(name) - strlen("_H")] = '\0';
        if (strcmp(name, own) != 0)
            words_add(&file->extras, "%.*s%s", (int)(own - prefix), prefix, name);
    }
    words_clear(&headers);
    free(folder);
}

static int read_neighbours(struct plotfile *file, const struct claim *claims, struct error *err)
{
    struct words names = {0};
    if (file_list(&names, file->path, "*") < 0)
        return error_system(err, "%s", file->path);
    int status = 0;
    for (size_t i = 0; i < names.count && status >= 0; i++) {
        const char *name = names.items[i];
        if (!is_mesh(file, claims, name) && (status = source_read_species(file, name, err)) == 0)
            words_add(&file->extras, "%s", name);
    }
    words_clear(&names);
    for (int level = 0; level < MOST_LEVELS && claims[level].prefix; level++)
        list_companions(file, claims[level].prefix);
    return status < 0 ? -1 : 0;
}

int source_read_folder(struct plotfile *file, struct error *err)
{
    struct plotfile_mesh *mesh = &file->mesh;
    struct claim claims[MOST_LEVELS] = {0};
    struct scanner scanner;
    char *header = xasprintf("%s/Header", file->path);
    if (access(header, F_OK) < 0 && errno == ENOENT) {
        error_set(err, "%s: No such file, so the folder is not a plotfile, or is incomplete",
                  header);
        free(header);
        return -1;
    }
    scan_open(&scanner, header, 0, err);
    scan_variables(&scanner, mesh);
    scan_geometry(&scanner, mesh, claims);
    for (int level = 0; level < mesh->level_count; level++)
        scan_claim(&scanner, level, mesh->dim, &claims[level]);

    bool failed = scan_close(&scanner) < 0 || read_levels(file, header, claims, err) < 0 ||
                  read_neighbours(file, claims, err) < 0;
    for (int level = 0; level < mesh->level_count; level++)
        free(claims[level].prefix);
    free(header);
    return failed ? -1 : 0;
}
