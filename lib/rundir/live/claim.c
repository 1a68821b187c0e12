/* A run's folder belongs to one launch, named by the link .live/launch. Making a link is atomic on
 * every shared file system, so nodes agree on the folder without talking to each other. */
#include "rundir/live/claim.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "common/words.h"
#include "rundir/folder/access.h"
#include "rundir/folder/run.h"
#include "rundir/live/board.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { KEY_SIZE = 24 };

enum claim claim_read(int at, const char *path, uint64_t key)
{
    char owner[KEY_SIZE] = "";
    if (readlinkat(at, path, owner, sizeof owner - 1) < 0)
        return errno == ENOENT ? CLAIM_FREE : CLAIM_FAILED;
    return strtoull(owner, NULL, 16) == key ? CLAIM_OURS : CLAIM_THEIRS;
}

static enum claim make_link(const char *path, uint64_t key)
{
    char text[KEY_SIZE];
    snprintf(text, sizeof text, "%" PRIx64, key);
    if (symlink(text, path) == 0)
        return CLAIM_OURS;
    return errno == EEXIST ? claim_read(AT_FDCWD, path, key) : CLAIM_FAILED;
}

/* A program that saved its own profile made no claim. */
static bool holds_profiles(const char *folder)
{
    struct words names = {0};
    file_list(&names, folder, "*" RUNFILE_PROFILE);
    bool found = names.count > 0;
    words_clear(&names);
    return found;
}

static int make_board(const char *folder)
{
    int orders = run_subfolder_make(folder, BOARD_FOLDER) < 0
                     ? -1
                     : run_file_create(folder, BOARD_FOLDER "/" ORDERS, O_WRONLY);
    return orders < 0 ? -1 : close(orders);
}

static enum claim claim_folder(const char *folder, uint64_t key)
{
    char *link = xasprintf("%s/" BOARD_FOLDER "/" LAUNCH_LINK, folder);
    enum claim claim = claim_read(AT_FDCWD, link, key);
    if (claim == CLAIM_FREE && !holds_profiles(folder))
        claim = make_board(folder) < 0 ? CLAIM_FAILED : make_link(link, key);
    else if (claim == CLAIM_FREE) /* They are ours if another node has claimed it meanwhile. */
        claim = claim_read(AT_FDCWD, link, key) == CLAIM_OURS ? CLAIM_OURS : CLAIM_THEIRS;
    free(link);
    return claim;
}

static enum claim try_claim(struct run *run, uint64_t key)
{
    enum claim claim = run_open(run, NULL) < 0 ? CLAIM_FAILED : claim_folder(run->folder, key);
    struct stat info;
    int cause = errno;
    if (claim == CLAIM_FAILED && stat(run->folder, &info) == 0 && info.st_uid != geteuid())
        return CLAIM_THEIRS;
    errno = cause;
    return claim;
}

static bool number_run(struct run *run, const struct run *first, int number)
{
    return snprintf(run->name, sizeof run->name, "%s-%d", first->name, number) <
               (int)sizeof run->name &&
           snprintf(run->folder, sizeof run->folder, "%s-%d", first->folder, number) <
               (int)sizeof run->folder;
}

int board_claim(struct run *run, uint64_t key, struct error *err)
{
    enum claim claim = try_claim(run, key);
    const struct run first = *run;
    for (int number = 2; claim == CLAIM_THEIRS; number++) {
        if (!number_run(run, &first, number))
            return error_set(err, "%s: the name is too long", first.folder);
        claim = try_claim(run, key);
    }
    return claim == CLAIM_OURS ? 0 : error_system(err, "%s", run->folder);
}

void board_restore(struct run *run, uint64_t key)
{
    if (run_follow(run) != RUN_LOST)
        claim_folder(run->folder, key);
}

uint64_t board_next_key(uint64_t key)
{
    return hash_number(key, 1) | 1;
}

bool board_claim_for_launcher(const char *folder, uint64_t launcher_key)
{
    char *link = xasprintf("%s/" BOARD_FOLDER "/launcher", folder);
    enum claim claim = make_link(link, launcher_key);
    free(link);
    return claim != CLAIM_THEIRS;
}

bool board_is_old(const char *folder)
{
    enum { OLD_S = 6 * 3600 };
    struct stat info;
    char *link = xasprintf("%s/" BOARD_FOLDER "/" LAUNCH_LINK, folder);
    bool is_old = lstat(link, &info) == 0 && time(NULL) - info.st_mtime > OLD_S;
    free(link);
    return is_old;
}

uint64_t board_find_last_start(struct run *run, uint64_t key)
{
    const struct run first = *run;
    struct run later = first;
    enum claim claim = CLAIM_OURS;
    for (int number = 2;
         (claim == CLAIM_OURS || claim == CLAIM_THEIRS) && number_run(&later, &first, number);
         number++) {
        char *link = xasprintf("%s/" BOARD_FOLDER "/" LAUNCH_LINK, later.folder);
        if ((claim = claim_read(AT_FDCWD, link, board_next_key(key))) == CLAIM_OURS) {
            *run = later;
            key = board_next_key(key);
        }
        free(link);
    }
    return key;
}
