#include "rundir/records/handover.h"

#include "common/sigsafe/safe_text.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC };

union one_descriptor {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static socklen_t make_address(struct sockaddr_un *address, const char *name)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    struct safe_text text = safe_text_on(address->sun_path + 1, sizeof address->sun_path - 1);
    safe_put(&text, name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + text.length);
}

static int give_up(int fd, int cause)
{
    if (fd >= 0)
        close(fd);
    errno = cause;
    return -1;
}

static int keep_if_ours(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.uid != geteuid())
        return give_up(fd, EACCES);
    return fd;
}

int handover_listen(const char *name)
{
    struct sockaddr_un address;
    socklen_t size = make_address(&address, name);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCKET_FLAGS, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0)
        return give_up(fd, errno);
    return fd;
}

int handover_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCKET_FLAGS);
    return fd < 0 ? -1 : keep_if_ours(fd);
}

int handover_connect(const char *name)
{
    struct sockaddr_un address;
    socklen_t size = make_address(&address, name);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCKET_FLAGS, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) < 0)
        return give_up(fd, errno);
    return keep_if_ours(fd);
}

static struct msghdr envelope(struct iovec *body, union one_descriptor *control)
{
    memset(control, 0, sizeof *control);
    return (struct msghdr){.msg_iov = body,
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof *control};
}

int handover_send(int socket, int fd, const void *message, size_t size)
{
    union one_descriptor control;
    struct iovec body = {(void *)message, size};
    struct msghdr letter = envelope(&body, &control);
    control.header.cmsg_len = CMSG_LEN(sizeof fd);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    return sendmsg(socket, &letter, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

int handover_receive(int socket, void *message, size_t size)
{
    union one_descriptor control;
    struct iovec body = {message, size};
    struct msghdr letter = envelope(&body, &control);
    ssize_t got = recvmsg(socket, &letter, MSG_CMSG_CLOEXEC);
    if (got < 0)
        return -1;
    int fd = -1;
    if (CMSG_FIRSTHDR(&letter) && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd >= 0 && (size_t)got == size ? fd : give_up(fd, EPROTO);
}
