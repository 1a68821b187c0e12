#include "fuzz_files.h"

#include "analysis/hang/hang.h"
#include "analysis/logs/catalogue.h"
#include "analysis/merge/merge.h"
#include "analysis/verdict/verdict.h"
#include "common/error.h"
#include "common/memory.h"
#include "jobs/steps/footprint.h"
#include "output/export/export.h"
#include "output/report/report.h"
#include "output/verdict/hang_text.h"
#include "output/verdict/verdict_text.h"
#include "rundir/records/checksum.h"
#include "rundir/records/stored.h"
#include "rundir/usage/usage.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

static const char *scratch_folder(void)
{
    const char *folder = getenv("FUZZ_FOLDER");
    if (!folder)
        errx(EXIT_FAILURE, "FUZZ_FOLDER names no folder");
    return folder;
}

/* The caller frees the path. */
static char *put_file(const char *name, const char *bytes, size_t size)
{
    char *path = xasprintf("%s/%s", scratch_folder(), name);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(bytes, 1, size, file) < size || fclose(file))
        err(EXIT_FAILURE, "%s", path);
    return path;
}

/* Otherwise no change to a rank's tables would get past its checksums. */
static void mend_checksums(char *bytes, size_t size)
{
    const size_t frame = sizeof(struct stored_rank) + sizeof(uint64_t);
    for (size_t at = 0; at + frame <= size; at += sizeof(uint64_t)) {
        struct stored_rank *head = (struct stored_rank *)(bytes + at);
        if (memcmp(head->mark, STORED_RANK_MARK, sizeof head->mark) != 0 ||
            head->body_size > size - at - frame)
            continue;
        head->checksum = checksum_of(head, offsetof(struct stored_rank, checksum));
        uint64_t sum = checksum_of(head + 1, head->body_size);
        memcpy((char *)(head + 1) + head->body_size, &sum, sizeof sum);
    }
}

static void judge_run(struct symbols *symbols, struct error *err)
{
    struct verdict *verdict = verdict_make(scratch_folder(), symbols, -1);
    verdict_word(verdict);
    verdict_print(nowhere, verdict);
    report_write_run(verdict, err);
    verdict_destroy(verdict);
}

static int add_waits(const struct view *view, void *waits, struct error *err)
{
    /* A job of millions of ranks is valid, and merely slow. */
    if (view->rank.ranks > 1000)
        return error_set(err, "too many ranks to fuzz");
    waits_add(waits, view);
    return 0;
}

static void use_run(const struct run_files *run, struct symbols *symbols, struct error *err)
{
    struct waits *waits = waits_create(symbols);
    struct merge_options options = {.symbols = symbols, .line_costs = true};
    struct profile *profile =
        run_read(run, add_waits, waits, NULL, err) < 0 ? NULL : profile_merge(run, &options, err);
    if (profile) {
        struct hang hang;
        hang_diagnose(&hang, waits);
        hang_print(nowhere, &hang);
        free(hang_sentence(&hang));
        hang_clear(&hang);
        judge_run(symbols, err);
    }
    for (size_t i = 0; profile && export_format_names[i]; i++)
        if (!(export_formats[i].needs & NEEDS_SAMPLES) || profile->samples.tree_count)
            export_formats[i].write(
                nowhere, &(struct export_source){run, profile, {0, PRINT_DEFAULT_TOP}}, err);
    profile_destroy(profile);
    waits_destroy(waits);
}

void try_profile(char *bytes, size_t size, struct error *err)
{
    mend_checksums(bytes, size);
    char *path = put_file("node.prof", bytes, size);
    struct run_list runs = {0};
    struct symbols *symbols = symbols_open(NULL);
    if (run_list_add(&runs, path, err) == 0)
        use_run(runs.runs, symbols, err);
    symbols_close(symbols);
    run_list_clear(&runs);
    free(path);
}

void try_catalogue(char *text, size_t size, struct error *err)
{
    char *path = put_file("messages.yaml", text, size);
    catalogue_add(path, err);
    catalogue_forget();
    free(path);
}

void try_usage(char *text, size_t size, struct error *err)
{
    char *path = put_file(RUNFILE_USAGE, text, size);
    struct usage usage;
    if (usage_read(AT_FDCWD, path, &usage, err) == 0) {
        usage_write(scratch_folder(), &usage, err);
        free(usage.bytes);
    }
    free(path);
}

void try_step(char *text, size_t size, struct error *err)
{
    (void)err;
    free(put_file(RUNFILE_FOOTPRINT, text, size));
    footprint_has_hash(scratch_folder(), 0);
    struct footprint footprint = footprint_read(scratch_folder(), scratch_folder());
    footprint_clear(&footprint);
}
