#include "rundir/folder/run.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "common/sigsafe/safe_text.h"
#include "rundir/folder/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_ID = 24, LONGEST_PROGRAM_IN_NAME = 24, LONGEST_PROGRAM = 96 };

static bool is_given(const char *text)
{
    return text && *text;
}

static const char *given(const char *value, const char *variable)
{
    if (!is_given(value))
        value = getenv(variable);
    return is_given(value) ? value : NULL;
}

/* Up to MOST bytes of WORD after BEFORE, as a part of a name or else as a line. Nothing for no
 * WORD. */
static void put_word(struct safe_text *text, const char *before, const char *word, size_t most,
                     bool in_name)
{
    if (!is_given(word))
        return;
    safe_put(text, before);
    for (size_t i = 0; i < most && word[i]; i++) {
        bool fits = in_name ? strchr(RUN_NAME_CHARACTERS, word[i]) != NULL : word[i] != '\n';
        safe_put(text, fits ? (char[]){word[i], '\0'} : "_");
    }
    safe_put(text, in_name ? "-" : "\n");
}

static const char *program_name(const struct run_origin *origin)
{
    return origin->program ? basename(origin->program) : NULL;
}

static void make_name(struct safe_text *name, const struct run_origin *origin, int64_t now_ns)
{
    time_t now = now_ns / 1000000000;
    struct tm calendar;
    char stamp[32] = "";
    if (is_given(origin->job)) {
        put_word(name, "job", origin->job, LONGEST_ID, true);
        put_word(name, "step", origin->step, LONGEST_ID / 2, true);
    } else if (origin->key) {
        safe_put(name, "run-");
    } else if (gmtime_r(&now, &calendar) &&
               strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S-", &calendar)) {
        safe_put(name, stamp);
    }
    put_word(name, "", program_name(origin), LONGEST_PROGRAM_IN_NAME, true);
    /* More digits where nothing else in the name tells one launch from the next. */
    unsigned digits = *stamp || (is_given(origin->job) && is_given(origin->step)) ? 6 : 12;
    uint64_t key = origin->key ? origin->key : hash_number(hash_number(0, getpid()), now_ns);
    safe_put_digits(name, key >> (64 - 4 * digits), 16, digits);
}

static void describe(struct run *run, const struct run_origin *origin, int64_t now_ns)
{
    struct safe_text text = safe_text_on(run->origin, sizeof run->origin);
    safe_put(&text, "started_unix_ns ");
    safe_put_integer(&text, now_ns);
    safe_put(&text, "\n");
    put_word(&text, "job ", origin->job, LONGEST_ID, false);
    put_word(&text, "step ", origin->step, LONGEST_ID, false);
    put_word(&text, "array_task ", origin->array_task, LONGEST_ID, false);
    put_word(&text, "program ", program_name(origin), LONGEST_PROGRAM, false);
}

int run_choose(struct run *run, const char *out, const char *name, const struct run_origin *origin)
{
    int64_t now_ns = clock_ns(CLOCK_REALTIME);
    *run = (struct run){.shared = safe_is_on(getenv("RANKWISE_SHARE"))};
    if (origin)
        describe(run, origin, now_ns);
    struct safe_text chosen = safe_text_on(run->name, sizeof run->name);
    if ((name = given(name, "RANKWISE_RUN"))) {
        safe_put(&chosen, name);
    } else {
        make_name(&chosen, origin ? origin : &(struct run_origin){0}, now_ns);
        run->naming_key = origin && is_given(origin->program) ? origin->key : 0;
    }
    if (!run_name_is_valid(run->name)) {
        errno = EINVAL;
        return -1;
    }

    /* Absolute, since the program may change its directory before anything is saved. */
    char here[PATH_MAX];
    struct safe_text folder = safe_text_on(run->folder, sizeof run->folder);
    if (!(out = given(out, "RANKWISE_OUT")))
        out = OUT_DEFAULT;
    if (*out != '/') {
        if (!getcwd(here, sizeof here))
            return -1;
        safe_join(&folder, here, "/", NULL);
    }
    safe_put(&folder, out);
    safe_join(&folder, folder.bytes[folder.length - 1] == '/' ? "" : "/", run->name, NULL);
    if (folder.cut) {
        errno = ENAMETOOLONG;
        return -1;
    }
    run_avoid_file(run);
    return 0;
}
