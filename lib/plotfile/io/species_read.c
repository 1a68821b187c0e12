/* species_read.c: the Header of one species of particles. */
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "plotfile/io/scan.h"
#include "plotfile/io/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

bool species_set_version(struct species *species, char *version)
{
    species->about.version = version;
    species->float32 = text_ends_with(version, "_single");
    species->wide_ids = text_starts_with(version, "Version_Two_Dot_One");
    return (species->wide_ids || text_starts_with(version, "Version_Two_Dot_Zero")) &&
           (species->float32 || text_ends_with(version, "_double"));
}

void species_begin_columns(struct species *species, int dim)
{
    static const char *const names[] = {"id", "cpu", "x", "y", "z"};
    for (int i = 0; i < PLOTFILE_POSITION_COLUMN + dim && i < (int)COUNT_OF(names); i++)
        *APPEND(species->about.columns, species->about.column_count) = xstrdup(names[i]);
}

void species_free(struct species *species)
{
    for (int i = 0; i < species->about.column_count; i++)
        free(species->about.columns[i]);
    free(species->about.columns);
    free(species->about.name);
    free(species->about.version);
    free(species->about.count_per_level);
    free(species->swarms);
    free(species->slots);
}

static int scan_names(struct scanner *scanner, const char *field, struct plotfile_species *about)
{
    int count = (int)scan_integer_line(scanner, field, 0, MOST_PARTICLE_COLUMNS / 2);
    for (int i = 0; i < count && !scanner->failed; i++) {
        scan_any_line(scanner, "component names");
        *APPEND(about->columns, about->column_count) = scan_rest(scanner);
    }
    return count;
}

static int64_t particle_bytes(const struct species *species, int dim)
{
    return (species->has_integers ? 4 * (2 + species->about.int_count) : 0) +
           (species->float32 ? 4 : 8) * (dim + species->about.real_count);
}

/* NUMBERS maps DATA_n to 1 more than its place among the plotfile's data files, or to 0. */
struct level_files {
    const char *folder;
    int level;
    int32_t *numbers;
    int count;
};

enum { MOST_DATA_FILES = 1 << 22 };

static int find_file(struct scanner *scanner, struct plotfile *file, struct level_files *files,
                     int suffix)
{
    while (!files->numbers || files->count <= suffix)
        *APPEND(files->numbers, files->count) = 0;
    if (!files->numbers[suffix]) {
        char *path = xasprintf("%s/Level_%d/DATA_%05d", files->folder, files->level, suffix);
        char *older = xasprintf("%s/Level_%d/DATA_%04d", files->folder, files->level, suffix);
        bool is_older = access(path, F_OK) != 0 && access(older, F_OK) == 0;
        free(is_older ? path : older);
        struct error cause;
        files->numbers[suffix] = source_add_file(file, is_older ? older : path, &cause) + 1;
        if (!files->numbers[suffix])
            scan_fail(scanner, "%s", cause.text);
    }
    return files->numbers[suffix] - 1;
}

static void scan_swarm(struct scanner *scanner, struct plotfile *file, struct species *species,
                       struct level_files *files)
{
    scan_line(scanner, "file, count and offset of a box");
    int suffix = (int)scan_integer(scanner, 0, MOST_DATA_FILES - 1);
    struct swarm swarm = {.level = files->level, .count = scan_integer(scanner, 0, INT32_MAX)};
    swarm.offset = scan_integer(scanner, 0, INT64_MAX);
    if (!scanner->line_ended)
        scan_fail(scanner, "the line has no end; was the file cut short?");
    if (!swarm.count || scanner->failed)
        return;
    swarm.file = find_file(scanner, file, files, suffix);
    if (scanner->failed)
        return;
    const struct data_file *data = &file->files[swarm.file];
    int64_t end = swarm.offset + swarm.count * particle_bytes(species, file->mesh.dim);
    if (end > data->size)
        scan_fail(scanner,
                  "these particles end at byte %" PRId64 ", but %s has only %" PRId64
                  "; was it cut short?",
                  end, data->path, data->size);
    *APPEND(species->swarms, species->swarm_count) = swarm;
    species->about.count_per_level[swarm.level] += swarm.count;
    species->about.count += swarm.count;
}

static void scan_levels(struct scanner *scanner, struct plotfile *file, struct species *species,
                        const char *folder)
{
    struct plotfile_species *about = &species->about;
    int64_t box_counts[MOST_LEVELS] = {0};
    about->level_count = (int)scan_integer_line(scanner, "finest level", 0, MOST_LEVELS - 1) + 1;
    about->count_per_level = xcalloc(about->level_count, sizeof *about->count_per_level);
    for (int level = 0; level < about->level_count; level++)
        box_counts[level] = scan_integer_line(scanner, "number of boxes", 0, MOST_BOXES);
    for (int level = 0; level < about->level_count && !scanner->failed; level++) {
        struct level_files files = {.folder = folder, .level = level};
        for (int64_t box = 0; box < box_counts[level] && !scanner->failed; box++)
            scan_swarm(scanner, file, species, &files);
        free(files.numbers);
    }
}

static void scan_species(struct scanner *scanner, struct plotfile *file, struct species *species,
                         const char *folder)
{
    struct plotfile_species *about = &species->about;
    int dim = file->mesh.dim;
    if (!species_set_version(species, scan_rest(scanner)))
        scan_fail(scanner, "'%.60s' is not known", about->version);
    scan_integer_line(scanner, "dimension", dim, dim);
    species_begin_columns(species, dim);
    about->real_count = scan_names(scanner, "number of real components", about);
    about->int_count = scan_names(scanner, "number of integer components", about);
    species->has_integers = scan_integer_line(scanner, "checkpoint flag", 0, 1);
    int64_t count = scan_integer_line(scanner, "number of particles", 0, INT64_MAX);
    scan_line(scanner, "next id");
    scan_levels(scanner, file, species, folder);

    scanner->field = "number of particles";
    scanner->line = -1;
    if (count != about->count)
        scan_fail(scanner, "%" PRId64 ", but the boxes hold %" PRId64, count, about->count);
}

/* Returns 1 if NAME is a species, and 0 if it is something else. */
int source_read_species(struct plotfile *file, const char *name, struct error *err)
{
    char *folder = xasprintf("%s/%s", file->path, name);
    char *header = xasprintf("%s/Header", folder);
    char *boxes = xasprintf("%s/Level_0/Particle_H", folder);
    bool found = access(boxes, F_OK) == 0;
    int status = 0;
    if (found || access(header, F_OK) == 0) {
        struct scanner scanner;
        scan_open(&scanner, header, 0, err);
        scan_line(&scanner, "version");
        found |= text_starts_with(scanner.at, "Version_");
        /* BoxLib changed their layout more than once under the same version. */
        if (text_starts_with(scanner.at, "Version_One_Dot_")) {
            words_add(&file->unread,
                      "the particles '%s' are in BoxLib's old format, and are not read", name);
        } else if (found) {
            struct species *species = APPEND(file->species, file->species_count);
            species->about.name = xstrdup(name);
            scan_species(&scanner, file, species, folder);
        }
        status = scan_close(&scanner) < 0 ? -1 : found;
    }
    free(boxes);
    free(header);
    free(folder);
    return status;
}
