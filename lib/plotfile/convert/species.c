#include "plotfile/convert/species.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "plotfile/convert/bins.h"
#include "plotfile/io/draft.h"
#include "plotfile/io/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Each level has one data file. */
struct writing {
    const struct plotfile_draft *draft;
    const struct plotfile_mesh *mesh;
    const struct plotfile_species *about;
    struct bins bins;
    char *folder;
    bool float32, wide_ids;
    int64_t integer_bytes, real_bytes; /* of one particle */
    int64_t *offsets[MOST_LEVELS];     /* by box */

    int open_level;
    struct sink integers, reals;
    int32_t *row;
};

/* HDF5 holds these as doubles, so a damaged file could have anything. */
static int64_t whole(double value)
{
    return fabs(value) < 0x1p62 ? (int64_t)value : 0;
}

static void encode_integers(const struct writing *writing, const double *row)
{
    const struct plotfile_species *about = writing->about;
    int64_t id = whole(row[PLOTFILE_ID_COLUMN]), cpu = whole(row[PLOTFILE_CPU_COLUMN]);
    uint64_t word = (uint64_t)(id > 0) << 63 | (uint64_t)llabs(id) << 25 >> 1 | (cpu & 0xffffff);
    writing->row[0] = writing->wide_ids ? (int32_t)(word >> 32) : (int32_t)id;
    writing->row[1] = writing->wide_ids ? (int32_t)word : (int32_t)cpu;
    for (int i = 0; i < about->int_count; i++)
        writing->row[2 + i] = (int32_t)whole(row[about->column_count - about->int_count + i]);
}

static int turn_to(struct writing *writing, int level, struct error *err)
{
    if (writing->reals.path && writing->open_level == level)
        return 0;
    writing->open_level = level;
    char *path = xasprintf("%s/Level_%d/DATA_00000", writing->folder, level);
    bool failed =
        sink_open(&writing->integers, path, err) < 0 || sink_open(&writing->reals, path, err) < 0;
    free(path);
    return failed ? -1 : 0;
}

static int write_hand(void *context, const struct hand *hand, struct error *err)
{
    struct writing *writing = context;
    int64_t start = writing->offsets[hand->level][hand->box];
    int64_t reals = start + writing->bins.counts[hand->level][hand->box] * writing->integer_bytes;
    if (turn_to(writing, hand->level, err) < 0)
        return -1;
    for (int64_t i = 0, at = hand->first; i < hand->count; i++, at++) {
        const double *row = hand->rows + i * writing->about->column_count;
        encode_integers(writing, row);
        if (sink_bytes(&writing->integers, start + at * writing->integer_bytes, writing->row,
                       writing->integer_bytes, err) < 0 ||
            sink_values(&writing->reals, reals + at * writing->real_bytes,
                        row + PLOTFILE_POSITION_COLUMN,
                        writing->mesh->dim + writing->about->real_count, writing->float32, err) < 0)
            return -1;
    }
    return 0;
}

/* Not its parents: a signal may just have removed the draft. */
static int make_folder(const char *path, struct error *err)
{
    return mkdir(path, 0777) < 0 && errno != EEXIST ? error_system(err, "creating %s", path) : 0;
}

static int start_level(struct writing *writing, int level, struct error *err)
{
    static const int32_t cell_centred[3];
    const struct plotfile_level *grid = &writing->mesh->levels[level];
    int64_t *offsets = writing->offsets[level] = xcalloc(grid->box_count + 1, sizeof *offsets);
    for (size_t box = 0; box < grid->box_count; box++)
        offsets[box + 1] = offsets[box] + writing->bins.counts[level][box] *
                                              (writing->integer_bytes + writing->real_bytes);

    struct output output;
    char *folder = xasprintf("%s/Level_%d", writing->folder, level);
    bool failed = make_folder(folder, err) < 0 ||
                  draft_open_output(writing->draft, &output, err, "%s/Level_%d/Particle_H",
                                    writing->about->name, level) < 0;
    free(folder);
    if (failed)
        return -1;
    fprintf(output.stream, "(%zu 0\n", grid->box_count);
    for (size_t box = 0; box < grid->box_count; box++)
        fprintf(output.stream, "%s\n",
                box_text(&grid->boxes[box], cell_centred, writing->mesh->dim).text);
    fputs(")\n", output.stream);
    return output_commit(&output, err);
}

static void put_names(FILE *out, char *const *names, int count)
{
    fprintf(out, "%d\n", count);
    for (int i = 0; i < count; i++)
        fprintf(out, "%.*s\n", (int)strcspn(names[i], "\n"), names[i]);
}

static int write_header(const struct writing *writing, struct error *err)
{
    const struct plotfile_mesh *mesh = writing->mesh;
    const struct bins *bins = &writing->bins;
    char *const *names = writing->about->columns + PLOTFILE_POSITION_COLUMN + mesh->dim;
    struct output output;
    if (draft_open_output(writing->draft, &output, err, "%s/Header", writing->about->name) < 0)
        return -1;

    FILE *out = output.stream;
    fprintf(out, "Version_Two_Dot_%s_%s\n%d\n", writing->wide_ids ? "One" : "Zero",
            writing->float32 ? "single" : "double", mesh->dim);
    put_names(out, names, writing->about->real_count);
    put_names(out, names + writing->about->real_count, writing->about->int_count);
    fprintf(out, "1\n%" PRId64 "\n%" PRId64 "\n%d\n", bins->count, whole(bins->largest_id) + 1,
            bins->level_count - 1);
    for (int level = 0; level < bins->level_count; level++)
        fprintf(out, "%zu\n", mesh->levels[level].box_count);
    for (int level = 0; level < bins->level_count; level++)
        for (size_t box = 0; box < mesh->levels[level].box_count; box++)
            fprintf(out, "0 %" PRId64 " %" PRId64 "\n", bins->counts[level][box],
                    writing->offsets[level][box]);
    return output_commit(&output, err);
}

static void choose_encoding(struct writing *writing, struct conversion *conversion,
                            const struct species *source)
{
    bool portable = conversion->options->portable, fits = writing->bins.largest_id <= INT32_MAX;
    writing->float32 = source->float32 && !portable;
    writing->wide_ids = source->wide_ids && !(portable && fits);
    writing->integer_bytes = 4 * (2 + writing->about->int_count);
    writing->real_bytes =
        (writing->float32 ? 4 : 8) * (writing->mesh->dim + writing->about->real_count);
    if (writing->wide_ids)
        conversion_remark(conversion, "yt misreads the 64-bit ids of '%s'%s", writing->about->name,
                          fits ? "; --portable makes them 32-bit" : "");
}

int conversion_write_species(struct conversion *conversion, int species,
                             const struct plotfile_draft *draft, struct error *err)
{
    const struct species *source = &conversion->file->species[species];
    struct writing writing = {
        .draft = draft,
        .mesh = &conversion->file->mesh,
        .about = &source->about,
        .folder = xasprintf("%s/%s", draft->folder, source->about.name),
        .row = xcalloc(2 + source->about.int_count, sizeof(int32_t)),
    };
    int status = bins_count(&writing.bins, conversion, species, err);
    if (status == 0)
        status = make_folder(writing.folder, err);
    choose_encoding(&writing, conversion, source);
    for (int level = 0; level < writing.bins.level_count && status == 0; level++)
        status = start_level(&writing, level, err);
    if (status == 0 && (bins_deal(&writing.bins, write_hand, &writing, err) < 0 ||
                        write_header(&writing, err) < 0))
        status = -1;

    struct error later;
    status |= sink_close(&writing.integers, status ? &later : err);
    status |= sink_close(&writing.reals, status ? &later : err);
    for (int level = 0; level < MOST_LEVELS; level++)
        free(writing.offsets[level]);
    bins_free(&writing.bins);
    free(writing.row);
    free(writing.folder);
    return status;
}
