/* Orders are one small file that always exists, since NFS remembers that a name was missing.
 * Each writer changes only its own bytes. */
#include "rundir/live/board.h"

#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "rundir/folder/access.h"
#include "rundir/live/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define STOPPING BOARD_FOLDER "/stopping"
#define UNWATCHED BOARD_FOLDER "/unwatched"
#define PRINTED BOARD_FOLDER "/printed"
#define MEMORY_NOTED BOARD_FOLDER "/memory-noted"

static int open_in(const char *folder, const char *name, int flags)
{
    char *path = xasprintf("%s/%s", folder, name);
    int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    free(path);
    return fd;
}

static int read_and_close(int fd, struct orders *orders)
{
    *orders = (struct orders){0};
    if (fd < 0)
        return -1;
    ssize_t got = read(fd, orders, sizeof *orders);
    close(fd);
    return got < 0 ? -1 : 0;
}

int orders_read(const char *folder, struct orders *orders)
{
    return read_and_close(open_in(folder, BOARD_FOLDER "/" ORDERS, O_RDONLY), orders);
}

/* Whoever can write in out/ can put another folder in the run's place. */
int orders_read_trusted(const char *folder, uint64_t key, struct orders *orders)
{
    struct stat info;
    int board = open_in(folder, BOARD_FOLDER, O_RDONLY | O_DIRECTORY), fd = -1;
    if (board >= 0 && fstat(board, &info) == 0 && info.st_uid == geteuid() &&
        claim_read(board, LAUNCH_LINK, key) == CLAIM_OURS)
        fd = openat(board, ORDERS, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    else if (board >= 0)
        errno = EPERM;
    if (board >= 0)
        close(board);
    return read_and_close(fd, orders);
}

static int post(const char *folder, size_t offset, const void *bytes, size_t size)
{
    int fd = open_in(folder, BOARD_FOLDER "/" ORDERS, O_WRONLY);
    if (fd < 0)
        return -1;
    ssize_t put = pwrite(fd, bytes, size, (off_t)offset);
    return close(fd) < 0 || put < 0 ? -1 : 0;
}

static int create_new(const char *folder, const char *name)
{
    int fd = run_file_create(folder, name, O_WRONLY | O_EXCL);
    return fd < 0 ? -1 : close(fd);
}

int orders_ask_stacks(const char *folder, int64_t *request)
{
    struct orders orders;
    if (orders_read(folder, &orders) < 0)
        return -1;
    *request = orders.stacks_wanted + 1;
    return post(folder, offsetof(struct orders, stacks_wanted), request, sizeof *request);
}

int orders_begin_stop(const char *folder, const struct stop_order *stop)
{
    return create_new(folder, STOPPING) < 0
               ? -1
               : post(folder, offsetof(struct orders, stop), stop, sizeof *stop);
}

int orders_end_stop(const char *folder)
{
    uint32_t end = 1;
    return post(folder, offsetof(struct orders, stop.end), &end, sizeof end);
}

int orders_send_user_signal(const char *folder, int signal)
{
    struct orders orders;
    if (orders_read(folder, &orders) < 0)
        return -1;
    orders.user_signals[signal == SIGUSR2]++;
    return post(folder, offsetof(struct orders, user_signals), orders.user_signals,
                sizeof orders.user_signals);
}

void watch_give_up(const char *folder)
{
    int64_t now = clock_ns(CLOCK_REALTIME);
    if (create_new(folder, UNWATCHED) == 0)
        post(folder, offsetof(struct orders, watch_offered), &now, sizeof now);
}

bool watch_take_over(const char *folder)
{
    char *path = xasprintf("%s/" UNWATCHED, folder);
    bool taken = unlink(path) == 0;
    free(path);
    return taken;
}

bool board_take_turn_to_print(const char *folder)
{
    return create_new(folder, PRINTED) == 0 || errno != EEXIST;
}

bool board_claim_memory_note(const char *folder)
{
    return create_new(folder, MEMORY_NOTED) == 0 || errno != EEXIST;
}
