/* A run's folder belongs to one launch, named by the link .live/launch. Making a link is atomic on
 * every shared file system, so nodes agree on the folder without talking to each other. */
#include "rundir/live/board.h"

#include "common/error.h"
#include "common/file.h"
#include "common/words.h"
#include "rundir/folder/run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum claim { CLAIM_FAILED, CLAIM_OURS, CLAIM_THEIRS, CLAIM_FREE };
enum { KEY_SIZE = 24 };

/* A program that saved its own profile made no claim. */
static bool holds_profiles(const char *folder)
{
    struct words names = {0};
    file_list(&names, folder, "*.prof");
    bool found = names.count > 0;
    words_clear(&names);
    return found;
}

static enum claim read_claim(int run, const char *key)
{
    char owner[KEY_SIZE] = "";
    if (readlinkat(run, BOARD_FOLDER "/launch", owner, sizeof owner - 1) < 0)
        return errno == ENOENT ? CLAIM_FREE : CLAIM_FAILED;
    return strcmp(owner, key) == 0 ? CLAIM_OURS : CLAIM_THEIRS;
}

static enum claim make_claim(int run, const char *key)
{
    if (mkdirat(run, BOARD_FOLDER, 0777) < 0 && errno != EEXIST)
        return CLAIM_FAILED;
    int orders = openat(run, BOARD_FOLDER "/orders", O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (orders < 0)
        return CLAIM_FAILED;
    close(orders);
    if (symlinkat(key, run, BOARD_FOLDER "/launch") == 0)
        return CLAIM_OURS;
    return errno == EEXIST ? read_claim(run, key) : CLAIM_FAILED;
}

static enum claim try_claim(struct run *run, const char *key)
{
    int fd = run_open(run, NULL) < 0 ? -1 : open(run->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return CLAIM_FAILED;
    enum claim claim = read_claim(fd, key);
    if (claim == CLAIM_FREE && !holds_profiles(run->folder))
        claim = make_claim(fd, key);
    else if (claim == CLAIM_FREE) /* They are ours if another node has claimed it meanwhile. */
        claim = read_claim(fd, key) == CLAIM_OURS ? CLAIM_OURS : CLAIM_THEIRS;
    close(fd);
    return claim;
}

int board_claim(struct run *run, uint64_t key, struct error *err)
{
    char key_text[KEY_SIZE];
    snprintf(key_text, sizeof key_text, "%" PRIx64, key);
    const struct run first = *run;
    enum claim claim;
    for (int number = 2; (claim = try_claim(run, key_text)) == CLAIM_THEIRS; number++)
        if (snprintf(run->name, sizeof run->name, "%s-%d", first.name, number) >=
                (int)sizeof run->name ||
            snprintf(run->folder, sizeof run->folder, "%s-%d", first.folder, number) >=
                (int)sizeof run->folder)
            return error_set(err, "%s: the name is too long", first.folder);
    return claim == CLAIM_OURS ? 0 : error_system(err, "%s", run->folder);
}
