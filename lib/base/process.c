#include "base/process.h"

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "format/clock.h"
#include "format/safe_text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_word(struct command *command, char *word)
{
    command->words = xreallocarray(command->words, command->count + 2, sizeof *command->words);
    command->words[command->count++] = word;
    command->words[command->count] = NULL;
}

void command_add(struct command *command, ...)
{
    va_list words;
    va_start(words, command);
    for (char *word; (word = va_arg(words, char *));)
        add_word(command, word);
    va_end(words);
}

void command_add_all(struct command *command, char *const *words)
{
    for (; words && *words; words++)
        add_word(command, *words);
}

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

pid_t process_start(char *const *argv, int out, int err)
{
    sigset_t none;
    posix_spawnattr_t attributes;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (out >= 0)
        posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    if (err >= 0)
        posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);

    pid_t pid;
    int cause = posix_spawnp(&pid, argv[0], &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = cause;
    return cause ? -1 : pid;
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

static bool copy_to_end(int fd, FILE *out, double patience_s)
{
    int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + (int64_t)(patience_s * 1e9);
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

char *process_output(char *const *argv, double patience_s)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    pid_t pid = process_start(argv, ends[1], ends[1]);
    close(ends[1]);

    char *text = NULL;
    size_t size;
    FILE *out = pid < 0 ? NULL : open_memstream(&text, &size);
    bool whole = out && copy_to_end(ends[0], out, patience_s);
    close(ends[0]);
    if (out)
        fclose(out);
    if (pid >= 0 && !whole)
        kill(pid, SIGKILL);
    if (pid >= 0)
        process_wait(pid);
    if (whole)
        return text;
    free(text);
    return NULL;
}

char *process_read(pid_t pid, const char *name, size_t *size)
{
    enum { LARGEST = 64 << 20 };
    struct error ignored;
    char *path = xasprintf("/proc/%d/%s", pid, name);
    char *bytes = file_read(path, LARGEST, size, &ignored);
    free(path);
    return bytes;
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
