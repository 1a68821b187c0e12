#include "launch/debugger/console.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/sigsafe/clock.h"
#include "common/sigsafe/folder.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/enter.h"
#include "rundir/live/board.h"
#include "rundir/records/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <termios.h>
#include <unistd.h>

struct address {
    char host[65], socket[64];
    int64_t slurm_job;
};

static char *address_path(const char *folder, int32_t rank)
{
    return xasprintf("%s/" BOARD_FOLDER "/%d.console", folder, rank);
}

static int open_ends(struct console *console, bool terminal)
{
    if (terminal) {
        int user = console->user_end = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
        if (user < 0 || unlockpt(user) < 0)
            return -1;
        return console->tool_end = open(ptsname(user), O_RDWR | O_NOCTTY | O_CLOEXEC);
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    console->user_end = ends[0];
    return console->tool_end = ends[1];
}

int console_open(struct console *console, bool terminal, const char *folder, int32_t rank,
                 struct error *err)
{
    char name[64];
    snprintf(name, sizeof name, "rankwise-console-%d-%" PRIx64, getpid(), clock_ticks());
    if (open_ends(console, terminal) < 0 || (console->listener = handover_listen(name)) < 0)
        return error_system(err, "cannot open a terminal for the debugger");
    struct utsname system;
    uname(&system);
    struct output output;
    char *path = address_path(folder, rank);
    int result = output_open(&output, path, err);
    free(path);
    if (result < 0)
        return -1;
    fprintf(output.stream, "%s %s %" PRId64 "\n", system.nodename, name, slurm_job_number());
    return output_commit(&output, err);
}

void console_serve(const struct console *console)
{
    for (int socket; (socket = handover_accept(console->listener)) >= 0; close(socket))
        handover_send(socket, console->user_end, "", 1);
}

static bool has_ended(const char *folder)
{
    struct heartbeats beats = {0};
    struct error ignored;
    bool ended = heartbeats_read(&beats, folder, &ignored) == 0 && heartbeats_are_whole(&beats) &&
                 !heartbeats_are_live(&beats);
    heartbeats_clear(&beats);
    return ended;
}

static int await_address(struct address *address, const char *folder, int32_t rank,
                         struct error *err)
{
    enum { PAUSE_MS = 100, PAUSES = 6000, LONGEST = 256 };
    char *path = address_path(folder, rank), *text, *rest;
    for (int pause = 0;
         !(text = file_read(path, LONGEST, NULL, err)) && pause < PAUSES && !has_ended(folder);
         pause++)
        poll(NULL, 0, PAUSE_MS);
    free(path);
    bool found = text && sscanf(text, "%64s %63s", address->host, address->socket) == 2 &&
                 *address->host != '-' && (rest = strrchr(text, ' '));
    address->slurm_job = found ? safe_number(rest) : -1;
    free(text);
    return found ? 0 : error_set(err, "%s: rank %d is not waiting for a debugger", folder, rank);
}

static char *shell_words(char *const *words)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (; out && *words; words++) {
        text_put_shell(out, *words);
        fputc(' ', out);
    }
    if (out)
        fclose(out);
    return text;
}

/* Become this same command, on the rank's node. */
static int run_on_its_node(const struct address *address, const char *folder, int32_t rank,
                           struct error *err)
{
    bool terminal = isatty(STDIN_FILENO);
    struct words there = {0}, command = {0};
    words_append(&there, "env", "RANKWISE_TRAVELLED=1", realpath("/proc/self/exe", NULL),
                 "--connect", folder, xasprintf("--ranks=%d", rank), NULL);
    if (address->slurm_job >= 0) {
        slurm_enter_job(
            &command, (struct slurm_entry){.job = address->slurm_job,
                                           .host = address->host,
                                           .input = terminal ? SLURM_TERMINAL : SLURM_PIPED_INPUT});
        words_append_argv(&command, there.items);
    } else {
        words_append(&command, "ssh", terminal ? "-t" : "-T", address->host,
                     shell_words(there.items), NULL);
    }
    execvp(command.items[0], command.items);
    error_system(err, "cannot reach %s: %s", address->host, command.items[0]);
    words_clear(&there);
    words_clear(&command);
    return -1;
}

static bool copy_some(int from, int to)
{
    char bytes[1 << 14];
    ssize_t got = read(from, bytes, sizeof bytes);
    return got > 0 && write_all(to, bytes, (size_t)got) == 0;
}

static void relay(int tool)
{
    struct termios cooked, raw;
    bool terminal = tcgetattr(STDIN_FILENO, &cooked) == 0;
    if (terminal) {
        raw = cooked;
        cfmakeraw(&raw);
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    struct pollfd ends[] = {{STDIN_FILENO, POLLIN, 0}, {tool, POLLIN, 0}};
    do {
        struct winsize size;
        if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
            ioctl(tool, TIOCSWINSZ, &size);
        poll(ends, COUNT_OF(ends), -1);
    } while ((!ends[0].revents || copy_some(STDIN_FILENO, tool)) &&
             (!ends[1].revents || copy_some(tool, STDOUT_FILENO)));
    if (terminal)
        tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
    else
        shutdown(tool, SHUT_RDWR);
}

int console_join(const char *folder, int32_t rank, struct error *err)
{
    struct address address;
    if (await_address(&address, folder, rank, err) < 0)
        return -1;
    struct utsname system;
    uname(&system);
    if (strcmp(system.nodename, address.host) != 0 && !getenv("RANKWISE_TRAVELLED"))
        return run_on_its_node(&address, folder, rank, err);

    char byte;
    struct pollfd supervisor = {.fd = handover_connect(address.socket), .events = POLLIN};
    if (supervisor.fd < 0)
        return error_set(
            err, errno == EACCES ? "rank %d belongs to another user" : "rank %d has ended", rank);
    poll(&supervisor, 1, -1);
    int tool = handover_receive(supervisor.fd, &byte, sizeof byte);
    close(supervisor.fd);
    if (tool < 0)
        return error_set(err, "rank %d has ended", rank);
    relay(tool);
    close(tool);
    return 0;
}
