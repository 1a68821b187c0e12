#include "output/export/export.h"

#include "analysis/merge/compare.h"
#include "common/memory.h"

#include <string.h>
#include <strings.h>

#define FORMATS(X)                                                                                 \
    X("text", ".txt", NEEDS_PROFILE, export_text, run_comparison_print)                            \
    X("json", ".json", NEEDS_PROFILE, export_json, export_json_comparison)                         \
    X("csv", ".csv", NEEDS_PROFILE, export_csv, export_csv_comparison)                             \
    X("callgrind", ".callgrind", NEEDS_PROFILE | NEEDS_SAMPLES | NEEDS_LINE_COSTS,                 \
      export_callgrind, NULL)                                                                      \
    X("folded", ".folded", NEEDS_PROFILE | NEEDS_SAMPLES, export_folded, NULL)                     \
    X("svg", ".svg", NEEDS_PROFILE | NEEDS_SAMPLES, export_flame, NULL)                            \
    X("chrome", ".trace", NEEDS_RANKS, export_chrome, NULL)

const struct export_format export_formats[] = {
#define X(...) {__VA_ARGS__},
    FORMATS(X)
#undef X
};

const char *const export_format_names[] = {
#define X(name, ...) name,
    FORMATS(X) NULL
#undef X
};

const struct export_format *export_format_of(const char *path)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; extension && i < COUNT_OF(export_formats); i++)
        if (strcasecmp(extension, export_formats[i].extension) == 0)
            return &export_formats[i];
    return &export_formats[0];
}

int export_text(FILE *out, const struct export_source *source, struct error *err)
{
    (void)err;
    profile_print(out, source->profile, &source->print);
    return 0;
}
