/* Orders are one small file that always exists, since NFS remembers that a name was missing.
 * Each writer changes only its own bytes. */
#include "rundir/live/board.h"

#include "common/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int open_on_board(const char *folder, const char *name, int flags)
{
    char *path = xasprintf("%s/" BOARD_FOLDER "/%s", folder, name);
    int fd = open(path, flags | O_CLOEXEC, 0666);
    free(path);
    return fd;
}

int orders_read(const char *folder, struct orders *orders)
{
    *orders = (struct orders){0};
    int fd = open_on_board(folder, "orders", O_RDONLY);
    if (fd < 0)
        return -1;
    ssize_t got = read(fd, orders, sizeof *orders);
    close(fd);
    return got < 0 ? -1 : 0;
}

static int post(const char *folder, size_t offset, const void *bytes, size_t size)
{
    int fd = open_on_board(folder, "orders", O_WRONLY);
    if (fd < 0)
        return -1;
    ssize_t put = pwrite(fd, bytes, size, (off_t)offset);
    return close(fd) < 0 || put < 0 ? -1 : 0;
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
    int fd = open_on_board(folder, "stopping", O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return -1;
    close(fd);
    return post(folder, offsetof(struct orders, stop), stop, sizeof *stop);
}

int orders_end_stop(const char *folder)
{
    uint32_t end = 1;
    return post(folder, offsetof(struct orders, stop.end), &end, sizeof end);
}

void watch_give_up(const char *folder)
{
    int fd = open_on_board(folder, "unwatched", O_WRONLY | O_CREAT);
    if (fd >= 0)
        close(fd);
}

bool watch_take_over(const char *folder)
{
    char *path = xasprintf("%s/" BOARD_FOLDER "/unwatched", folder);
    bool taken = unlink(path) == 0;
    free(path);
    return taken;
}
