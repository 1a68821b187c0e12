#include "exercise.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "plotfile/convert/convert.h"
#include "plotfile/fields/compare.h"
#include "plotfile/fields/probe.h"
#include "plotfile/fields/survey.h"
#include "plotfile/render/picture.h"

#include <fts.h>
#include <stdlib.h>
#include <unistd.h>

const struct victim victims[] = {
    {"header", "2d_aniso", "plt/Header", "plt"},
    {"level", "2d_ghost", "plt/Level_1/Cell_H", "plt"},
    {"level_without_lines", "3d_vismf3", "plt/Level_0/Cell_H", "plt"},
    {"multifab", "mf_nodal_3d", "plt/state_H", "plt/state"},
    {"records", "2d_nan", "plt/Level_0/Cell_D_00000", "plt"},
    {"fab", "fab_3d", "plt/data.fab", "plt/data.fab"},
    {"text_fab", "fab_2d_ascii", "plt/data.fab", "plt/data.fab"},
    {"species", "2d_particles", "plt/tracer/Header", "plt"},
    {"particles", "3d_particles", "plt/ions/Level_0/DATA_00000", "plt"},
    {0},
};

static char *root, *scratch;

static void insist(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        abort();
    }
}

static void put_file(const char *path, const void *bytes, size_t size)
{
    unlink(path);
    FILE *file = fopen(path, "w");
    insist(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, path);
}

static void copy_tree(char *from, const char *to)
{
    struct error err;
    FTS *tree = fts_open((char *[]){from, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; (entry = fts_read(tree));) {
        char *path = xasprintf("%s%s", to, entry->fts_path + strlen(from));
        size_t size;
        char *bytes =
            entry->fts_info == FTS_F ? file_read(entry->fts_path, 1 << 20, &size, &err) : NULL;
        if (bytes)
            put_file(path, bytes, size);
        else
            insist(file_make_folders(path, &err) == 0, err.text);
        free(bytes);
        free(path);
    }
    fts_close(tree);
}

void exercise_begin(const struct victim *victim)
{
    root = get_current_dir_name();
    scratch = xasprintf("%s/rankwise-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    insist(mkdtemp(scratch) && chdir(scratch) == 0, scratch);
    char *sample = xasprintf("%s/tests/data/plotfiles/%s", root, victim->sample);
    copy_tree(sample, "plt");
    free(sample);
}

void exercise_end(void)
{
    struct error err;
    insist(chdir(root) == 0 && file_remove_tree(scratch, &err) == 0, scratch);
    free(scratch);
    free(root);
}

static int describe(const struct plotfile *file, struct error *err)
{
    struct survey survey;
    FILE *nowhere = fopen("/dev/null", "w");
    int status = survey_take(&survey, file, err);
    if (status == 0) {
        survey_print(nowhere, &survey, true);
        json_decref(survey_json(&survey, true));
        probe_print_line(nowhere, file, "x", &(struct point){0}, err);
    }
    survey_free(&survey);
    fclose(nowhere);
    return status;
}

static void draw(const char *path)
{
    struct error err;
    struct slice slice;
    struct render_options options = RENDER_DEFAULTS;
    options.boxes = true;
    if (slice_open(&slice, path, &options, WHOLE_SEARCH_BYTES, &err) == 0) {
        int width, height;
        picture_choose_size(&slice, 24, &width, &height);
        insist(slice_sample(&slice, width, height, &err) == 0, err.text);
        struct scale scale = picture_scale(slice_range(&slice, false), &options);
        struct canvas canvas = picture_draw(&slice, &scale, &options);
        canvas_free(&canvas);
    }
    slice_close(&slice);
}

static void convert_and_compare(const char *path, const struct plotfile *file)
{
    struct error err;
    struct words remarks = {0};
    struct convert_options options = {.format = CONVERT_PLOTFILE};
    if (convert_one(path, "copy", &options, &remarks, &err) == 0) {
        struct comparison comparison;
        struct plotfile *copy = plotfile_open("copy", &err);
        insist(copy, err.text);
        insist(compare_plotfiles(&comparison, file, copy, (struct tolerance){0}, &err) == 0,
               err.text);
        insist(comparison_agrees(&comparison) || file->unread.count,
               comparison.faults.count ? comparison.faults.items[0] : "the copy differs");
        comparison_free(&comparison);
        plotfile_close(copy);
        file_remove_tree("copy", &err);
    }
    words_clear(&remarks);
}

int exercise(const struct victim *victim, const void *bytes, size_t size, struct error *err)
{
    put_file(victim->file, bytes, size);
    struct plotfile *file = plotfile_open(victim->opened, err);
    int status = file ? describe(file, err) : -1;
    if (status == 0) {
        draw(victim->opened);
        convert_and_compare(victim->opened, file);
    }
    plotfile_close(file);
    return status;
}
