#include "common/process.h"

#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/sigsafe/safe_text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_program(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

char *process_find(const char *name)
{
    if (strchr(name, '/'))
        return is_program(name) ? xstrdup(name) : NULL;
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/usr/bin:/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = xasprintf("%.*s/%s", length ? length : 1, length ? folder : ".", name);
        if (is_program(path))
            return path;
        free(path);
        if (!*(folder += length))
            return NULL;
    }
}

bool process_can_find(const char *name)
{
    char *path = process_find(name);
    free(path);
    return path != NULL;
}

int process_open_sink(void)
{
    return memfd_create("rankwise", MFD_CLOEXEC);
}

char *process_close_sink(int sink)
{
    off_t size = lseek(sink, 0, SEEK_END);
    char *text = xcalloc(size > 0 ? size + 1 : 1, 1);
    if (size > 0 && pread(sink, text, size, 0) < 0)
        *text = '\0';
    if (sink >= 0)
        close(sink);
    return text;
}

static int read_from(const char *text)
{
    int fd = memfd_create("rankwise", 0);
    if (fd < 0 || pwrite(fd, text, strlen(text), 0) < 0)
        return -1;
    return fd == STDIN_FILENO || (dup2(fd, STDIN_FILENO) >= 0 && close(fd) == 0) ? 0 : -1;
}

static _Noreturn void become(const char *path, char *const *argv, const struct process_setup *setup)
{
    enum { EXIT_NOT_RUNNABLE = 126 };
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; setup->defaulted && number < NSIG; number++)
        if (sigismember(setup->defaulted, number) > 0)
            signal(number, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (setup->place == PROCESS_OWN_GROUP)
        setpgid(0, 0);
    else if (setup->place == PROCESS_OWN_SESSION)
        setsid();
    if (setup->out > 0)
        dup2(setup->out, STDOUT_FILENO);
    if (setup->err > 0)
        dup2(setup->err, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, setup->blocked ? setup->blocked : &none, NULL);
    if (!setup->input || read_from(setup->input) == 0)
        execvp(path, argv);
    dprintf(STDERR_FILENO, "%s: %s\n", path, strerror(errno));
    _exit(EXIT_NOT_RUNNABLE);
}

pid_t process_start(char *const *argv, const struct process_setup *setup)
{
    char *path = process_find(argv[0]);
    if (!path) {
        errno = ENOENT;
        return -1;
    }
    /* Were it ignored, the child's status would be thrown away. */
    struct sigaction action;
    if (sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid == 0)
        become(path, argv, setup ? setup : &(struct process_setup){0});
    free(path);
    return pid;
}

int process_shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int process_wait(pid_t pid)
{
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return EXIT_FAILURE;
    return process_shell_status(status);
}

int process_run(char *const *argv)
{
    pid_t pid = process_start(argv, NULL);
    return pid < 0 ? -1 : process_wait(pid);
}

static bool copy_to_end(int fd, FILE *out, double timeout_s)
{
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + (int64_t)(timeout_s * 1e9);
    for (;;) {
        int left_ms = (int)((end_ns - clock_ns(CLOCK_MONOTONIC)) / 1000000);
        struct pollfd input = {.fd = fd, .events = POLLIN};
        if (left_ms <= 0 || TEMP_FAILURE_RETRY(poll(&input, 1, left_ms)) <= 0)
            return false;
        char bytes[4096];
        ssize_t got = read(fd, bytes, sizeof bytes);
        if (got <= 0)
            return got == 0;
        fwrite(bytes, 1, (size_t)got, out);
    }
}

/* As process_capture. Unless SETUP sends its stderr elsewhere, TEXT gets that too. */
static int capture(char *const *argv, struct process_setup setup, double timeout_s, char **text)
{
    int ends[2] = {-1, -1};
    size_t size;
    FILE *out = open_memstream(text, &size);
    if (!out)
        abort();
    pid_t pid = -1;
    if (setup.err >= 0 && pipe2(ends, O_CLOEXEC) == 0) {
        setup.out = ends[1];
        setup.err = setup.err ? setup.err : ends[1];
        pid = process_start(argv, &setup);
    }
    int cause = pid < 0 ? errno : ETIMEDOUT;
    close(ends[1]);
    bool whole = pid > 0 && copy_to_end(ends[0], out, timeout_s);
    close(ends[0]);
    fclose(out);
    if (pid > 0 && !whole)
        kill(pid, SIGKILL);
    int status = pid > 0 ? process_wait(pid) : -1;
    errno = cause;
    return whole ? status : -1;
}

int process_capture(char *const *argv, const char *input, double timeout_s, struct printed *printed)
{
    struct process_setup setup = {.input = input, .err = process_open_sink()};
    int status = capture(argv, setup, timeout_s, &printed->out), cause = errno;
    printed->err = process_close_sink(setup.err);
    errno = cause;
    return status;
}

char *process_output(char *const *argv, double timeout_s)
{
    char *text;
    if (capture(argv, (struct process_setup){0}, timeout_s, &text) >= 0)
        return text;
    free(text);
    return NULL;
}

char *process_read(pid_t pid, const char *name, size_t *size)
{
    enum { LARGEST = 64 << 20 };
    for (size_t room = 64 << 10; room <= LARGEST; room *= 4) {
        char *bytes = xreallocarray(NULL, room, 1);
        size_t got = safe_read_proc(pid, name, bytes, room);
        if (size)
            *size = got;
        if (got && got < room - 1)
            return bytes;
        free(bytes);
        if (!got)
            break;
    }
    return NULL;
}

/* Gives the state letter too, or 0 if there is no such process. */
static pid_t read_parent(pid_t pid, char *state)
{
    char stat[128];
    safe_read_proc(pid, "stat", stat, sizeof stat);
    const char *name_end = strrchr(stat, ')');
    bool whole = name_end && strlen(name_end) > strlen(") S ");
    *state = whole ? name_end[2] : 0;
    return whole ? (pid_t)safe_number(name_end + 3) : 0;
}

char process_state(pid_t pid)
{
    char state;
    read_parent(pid, &state);
    return state;
}

bool process_descends_from(pid_t pid, pid_t ancestor)
{
    enum { DEEPEST = 64 };
    char state;
    for (int depth = 0; depth < DEEPEST && pid > 1; depth++)
        if ((pid = read_parent(pid, &state)) == ancestor)
            return true;
    return false;
}

static pid_t *list_ids(const char *folder)
{
    pid_t *found = NULL;
    size_t count = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        pid_t id = (pid_t)safe_number(entry->d_name);
        if (id > 0)
            *APPEND(found, count) = id;
    }
    if (listing)
        closedir(listing);
    *APPEND(found, count) = 0;
    return found;
}

pid_t *process_list(void)
{
    return list_ids("/proc");
}

pid_t *process_threads(pid_t pid)
{
    char *folder = xasprintf("/proc/%d/task", pid);
    pid_t *found = list_ids(folder);
    free(folder);
    return found;
}

pid_t *process_descendants(pid_t ancestor)
{
    pid_t *found = process_list(), *kept = found;
    for (const pid_t *pid = found; *pid; pid++)
        if (process_descends_from(*pid, ancestor))
            *kept++ = *pid;
    *kept = 0;
    return found;
}
