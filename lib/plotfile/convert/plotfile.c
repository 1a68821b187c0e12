/* plotfile.c: a plotfile again, in the form that the most readers open. */
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "plotfile/convert/species.h"
#include "plotfile/fields/interrupt.h"
#include "plotfile/fields/scratch.h"
#include "plotfile/io/draft.h"
#include "plotfile/io/walk.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Boxes are copied in rounds, after each of which their ranges go to a file. */
enum { RANGES_A_ROUND = 1 << 18 };

struct copier {
    struct plotfile_writer *writer;
    struct plotfile_range *ranges; /* of the piece in hand */
};

struct copying {
    struct conversion *conversion;
    struct plotfile_draft *draft;
    struct walk walk;
    struct plotfile_range *ranges; /* of the round in hand */
    pthread_mutex_t lock;
    struct copier workers[PARALLEL_MOST];
};

static int copy_piece(void *context, const struct piece *piece, struct error *err)
{
    struct copying *copying = context;
    struct copier *worker = &copying->workers[piece->worker];
    int variable_count = copying->conversion->file->mesh.variable_count;
    if (!worker->writer) {
        worker->writer = plotfile_writer_open(copying->draft);
        worker->ranges = xcalloc(variable_count, sizeof *worker->ranges);
    }
    int64_t row = box_length(&piece->part, 0), plane = row * box_length(&piece->part, 1);
    for (int variable = 0; variable < variable_count; variable++) {
        const plotfile_value *values = piece_read(piece, variable, err);
        worker->ranges[variable] = EMPTY_RANGE;
        if (!values ||
            plotfile_write(worker->writer, piece->level, piece->box, variable, &piece->part, values,
                           row, plane, &worker->ranges[variable], err) < 0)
            return -1;
        conversion_watch(copying->conversion, values, box_cells(&piece->part));
    }
    size_t first = (piece->box - copying->walk.first_box) * variable_count;
    pthread_mutex_lock(&copying->lock);
    for (int variable = 0; variable < variable_count; variable++)
        range_widen(&copying->ranges[first + variable], worker->ranges[variable]);
    pthread_mutex_unlock(&copying->lock);
    return 0;
}

static int copy_level(struct copying *copying, int level, FILE *ranges, struct error *err)
{
    const struct plotfile_mesh *mesh = &copying->conversion->file->mesh;
    struct walk *walk = &copying->walk;
    size_t total = mesh->levels[level].box_count,
           most = RANGES_A_ROUND / (mesh->variable_count + 1);
    walk->level = level;
    for (walk->first_box = 0; walk->first_box < total; walk->first_box += most) {
        walk->box_count = total - walk->first_box < most ? total - walk->first_box : most;
        size_t count = walk->box_count * mesh->variable_count;
        for (size_t i = 0; i < count; i++)
            copying->ranges[i] = EMPTY_RANGE;
        if (walk_level(walk, err) < 0)
            return -1;
        if (fwrite(copying->ranges, sizeof *copying->ranges, count, ranges) != count ||
            fflush(ranges) != 0)
            return error_system(err, "writing %s", copying->conversion->output);
    }
    return 0;
}

static int copy_mesh(struct conversion *conversion, struct plotfile_draft *draft, FILE *ranges,
                     struct error *err)
{
    _Static_assert((int)RANGES_A_ROUND > MOST_VARIABLES, "a round holds a box");
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    struct copying copying = {.conversion = conversion,
                              .draft = draft,
                              .walk = {.file = conversion->file,
                                       .variables_read = mesh->variable_count,
                                       .in_box_order = true,
                                       .visit = copy_piece,
                                       .context = &copying},
                              .ranges = xreallocarray(NULL, RANGES_A_ROUND, sizeof *copying.ranges),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    struct error later;
    int status = 0;
    for (int level = 0; level < mesh->level_count && status == 0; level++)
        status = copy_level(&copying, level, ranges, err);
    free(copying.ranges);
    rewind(ranges);
    for (struct copier *worker = copying.workers; worker < copying.workers + PARALLEL_MOST;
         worker++) {
        if (worker->writer)
            status |= plotfile_writer_close(worker->writer, status ? &later : err);
        free(worker->ranges);
    }
    return status;
}

static int put_file(const struct plotfile_draft *draft, const char *name, const char *bytes,
                    size_t size, struct error *err)
{
    struct output output;
    if (draft_open_output(draft, &output, err, "%s", name) < 0)
        return -1;
    fwrite(bytes, 1, size, output.stream);
    return output_commit(&output, err);
}

/* Small files such as job_info say how the run was made, and yt reads them. */
static int copy_extra(struct conversion *conversion, const char *name,
                      const struct plotfile_draft *draft, struct error *err)
{
    enum { LARGEST = 16 << 20 };
    struct stat info;
    size_t size;
    char *path = xasprintf("%s/%s", conversion->file->path, name), *bytes = NULL;
    if (!strchr(name, '/') && lstat(path, &info) == 0 && S_ISREG(info.st_mode))
        bytes = file_read(path, LARGEST, &size, err);
    if (!bytes)
        conversion_drop_extra(conversion, name);
    int status = bytes ? put_file(draft, name, bytes, size, err) : 0;
    free(bytes);
    free(path);
    return status;
}

static int copy_the_rest(struct conversion *conversion, const struct plotfile_draft *draft,
                         struct error *err)
{
    static const char job_info[] = "yt looks for particles only beside the word amrex.\n";
    const struct plotfile *file = conversion->file;
    if (file->species_count && put_file(draft, "job_info", job_info, strlen(job_info), err) < 0)
        return -1;
    for (size_t i = 0; i < file->extras.count; i++)
        if (copy_extra(conversion, file->extras.items[i], draft, err) < 0)
            return -1;
    for (int species = 0; species < file->species_count; species++)
        if (conversion_write_species(conversion, species, draft, err) < 0)
            return -1;
    return 0;
}

/* These are legal, so they are changed only on request. */
static void suit_paraview(struct conversion *conversion)
{
    static const int32_t zero[3];
    struct plotfile_mesh *mesh = &conversion->file->mesh;
    bool portable = conversion->options->portable;
    for (int level = 0; level < mesh->level_count; level++)
        if (portable)
            source_renumber(conversion->file, level, zero);
        else if (memcmp(mesh->levels[level].domain.lo, zero, sizeof zero) != 0)
            conversion_remark(conversion,
                              "ParaView misplaces a domain whose indices do not start at 0; "
                              "--portable renumbers it");
    for (int variable = 0; variable < mesh->variable_count; variable++)
        for (char *c = mesh->variables[variable]; *(c += strcspn(c, " \t")); c++)
            if (portable)
                *c = '_';
            else
                conversion_remark(conversion, "ParaView fails on blanks in names; --portable makes "
                                              "them underscores");
}

int conversion_write_plotfile(struct conversion *conversion, struct error *err)
{
    const double file_bytes = 1 << 28, most_files = 256;
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    suit_paraview(conversion);
    double bytes = 0;
    for (int level = 0; level < mesh->level_count; level++)
        bytes += (double)level_cells(&mesh->levels[level]) * mesh->variable_count *
                 (conversion->float32 ? 4 : 8);
    struct plotfile_storage storage = {(int)fmin(ceil(bytes / file_bytes), most_files),
                                       conversion->float32};
    interrupt_hold();
    struct plotfile_draft *draft = plotfile_draft_create(conversion->output, mesh, storage, err);
    if (!draft) {
        interrupt_allow();
        return -1;
    }
    interrupt_add_draft(conversion->draft = draft->folder);
    /* Beside the draft and not in it, where NFS would give it a name that others could see. */
    FILE *ranges = scratch_open(draft->folder);
    interrupt_allow();
    if (!ranges)
        error_system(err, "writing %s", conversion->output);
    bool failed = !ranges || conversion_reserve(conversion, bytes, err) < 0 ||
                  copy_mesh(conversion, draft, ranges, err) < 0 ||
                  copy_the_rest(conversion, draft, err) < 0 || draft_commit(draft, ranges, err) < 0;
    if (failed)
        conversion_fail(conversion, err);
    if (ranges)
        fclose(ranges);
    interrupt_hold();
    interrupt_forget_draft(conversion->draft);
    plotfile_draft_close(draft);
    interrupt_allow();
    return failed ? -1 : 0;
}
