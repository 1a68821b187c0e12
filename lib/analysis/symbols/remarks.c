/* Saying why lines or source text are missing, and what to do about it. */
#include "analysis/symbols/cache.h"

#include "common/memory.h"
#include "common/words.h"

#include <unistd.h>

enum { MOST_NAMED = 4 };

/* The files' names go between the two. */
static const char *const trouble_texts[TROUBLE_COUNT][2] = {
    [TROUBLE_REBUILT] = {"rebuilt since this run, so it was not read: ",
                         " (to get source lines, give --exe a copy of the build that ran)"},
    [TROUBLE_NEWER] = {"changed or rebuilt since this run, so it was not read: ",
                       " (if it is the build that ran, use parse-backtrace --force)"},
    [TROUBLE_MISSING] = {"not found: ", " (to get source lines, give a copy with --exe)"},
    [TROUBLE_SPLIT_FILE] =
        {"built with -gsplit-dwarf, and missing a .dwo file: ",
         " (to get source lines, put the .dwo files back where they were built)"},
    [TROUBLE_NO_LINES] = {"stripped, or built without -g: ",
                          " (to get source lines, build with -g, which does not slow the program, "
                          "or give an unstripped copy with --exe)"},
    [TROUBLE_EDITED] = {"edited after the program was built, so not shown: ", ""},
    [TROUBLE_TOUCHED] = {"newer than the program, but shown because no line has moved: ", ""},
};

/* A script's author has no use for the lines of what was installed for it. */
static bool lacks_lines(const struct symbols *symbols, const struct binary *binary)
{
    for (uint32_t id = 0; id < symbols->binaries.count; id++)
        if (((const struct binary *)symbols->binaries.items[id])->is_python &&
            frame_is_installed(&(struct frame){.module = binary->path}))
            return false;
    for (uint32_t id = 0; id < binary->places.count; id++) {
        const struct known_place *known = binary->places.items[id];
        if (!known->provisional && known->frames[0].own && !known->frames[0].line)
            return true;
    }
    return false;
}

static char *remark_on_files(enum trouble trouble, const char *paths)
{
    return xasprintf("%s%s%s", trouble_texts[trouble][0], paths, trouble_texts[trouble][1]);
}

static char *remark_on_trouble(const struct symbols *symbols, enum trouble trouble)
{
    struct words names = {0};
    size_t count = 0;
    for (uint32_t id = 0; id < symbols->binaries.count; id++) {
        const struct binary *binary = symbols->binaries.items[id];
        if (binary->trouble == trouble && !binary->is_system && lacks_lines(symbols, binary) &&
            count++ < MOST_NAMED)
            words_add(&names, "%s", binary->path);
    }
    for (uint32_t id = 0; id < symbols->sources.count; id++) {
        const struct source *source = symbols->sources.items[id];
        if (source->trouble == trouble && source->is_wanted && count++ < MOST_NAMED)
            words_add(&names, "%s", source->path);
    }
    if (count > MOST_NAMED)
        words_add(&names, "and %zu more", count - MOST_NAMED);
    char *list = words_join(&names, ", ");
    char *remark = count ? remark_on_files(trouble, list) : NULL;
    free(list);
    words_clear(&names);
    return remark;
}

const char *symbols_remark(struct symbols *symbols, size_t index)
{
    for (enum trouble trouble = TROUBLE_NONE + 1; trouble < TROUBLE_COUNT; trouble++) {
        char *remark = remark_on_trouble(symbols, trouble);
        if (remark && index-- == 0)
            return cache_owned(symbols, remark);
        free(remark);
    }
    return NULL;
}

char *symbols_why_no_source(struct symbols *symbols, const struct frame *frame)
{
    if (!frame->file || !frame->line) {
        const struct binary *binary = binary_of_frame(symbols, frame);
        enum trouble trouble = binary && binary->trouble ? binary->trouble : TROUBLE_NO_LINES;
        return frame->module ? remark_on_files(trouble, frame->module)
                             : xstrdup("it is not known which program or library this code is in");
    }
    if (source_find(symbols, frame->file)->trouble == TROUBLE_EDITED)
        return remark_on_files(TROUBLE_EDITED, frame->file);
    if (access(frame->file, R_OK) < 0)
        return xasprintf("%s could not be read (put it back there, and run collect-job again)",
                         frame->file);
    return xasprintf("it is not certain that %s is the file that the program was built from",
                     frame->file);
}
