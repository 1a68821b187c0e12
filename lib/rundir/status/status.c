#include "rundir/status/status.h"

#include "common/error.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "common/words.h"
#include "rundir/folder/access.h"
#include "rundir/folder/run.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, LARGEST_RECORD = 256 << 20 };

const char *const JOB_STATE_NAMES[] = {"pending", "running", "unfinished", "ok",
                                       "failed",  "killed",  NULL};

char *record_read_file(const char *folder, const char *name, struct error *err)
{
    char *path = xasprintf("%s/%s", folder, name);
    char *text = file_read(path, LARGEST_RECORD, NULL, err);
    free(path);
    return text;
}

int record_open_file(struct output *output, const char *folder, const char *name, struct error *err)
{
    char *path = xasprintf("%s/%s", folder, name);
    int result = output_open(output, path, err);
    if (result == 0 && output->temporary)
        run_file_protect(fileno(output->stream), folder, name);
    free(path);
    return result;
}

int record_write_file(const char *folder, const char *name, const char *text, struct error *err)
{
    struct output output;
    if (record_open_file(&output, folder, name, err) < 0)
        return -1;
    fputs(text, output.stream);
    return output_commit(&output, err);
}

bool record_read_status(const char *folder, struct job_status *status)
{
    struct error ignored;
    char *text = record_read_file(folder, RUNFILE_STATUS, &ignored);
    json_t *root = text ? json_loads(text, 0, NULL) : NULL;
    const char *name = "", *state = "", *slurm_job = "", *cause = "";
    json_int_t created = 0, ended = 0;
    *status = (struct job_status){0};
    bool read =
        json_unpack(root, "{s:s, s:s, s?i, s?i, s?s, s?I, s?F, s?I, s?s}", "name", &name, "state",
                    &state, "exit_status", &status->exit_status, "attempts", &status->attempts,
                    "slurm_job", &slurm_job, "created_unix_ms", &created, "elapsed_s",
                    &status->elapsed_s, "ended_unix_ms", &ended, "cause", &cause) == 0;
    snprintf(status->name, sizeof status->name, "%s", name);
    snprintf(status->slurm_job, sizeof status->slurm_job, "%s", slurm_job);
    snprintf(status->cause, sizeof status->cause, "%s", cause);
    status->created_unix_ms = created;
    status->ended_unix_ms = ended;
    for (int i = 0; JOB_STATE_NAMES[i]; i++)
        if (strcmp(state, JOB_STATE_NAMES[i]) == 0)
            status->state = i;
    json_decref(root);
    free(text);
    return read;
}

char *record_status_text(const struct job_status *status)
{
    json_t *root = json_pack(
        "{s:i, s:o, s:s, s:o*, s:i, s:o, s:I, s:f}", "version", FORMAT_VERSION, "name",
        json_text(status->name), "state", JOB_STATE_NAMES[status->state], "exit_status",
        status->state > JOB_RUNNING ? json_integer(status->exit_status) : NULL, "attempts",
        status->attempts, "slurm_job", json_text(status->slurm_job), "created_unix_ms",
        (json_int_t)status->created_unix_ms, "elapsed_s", status->elapsed_s);
    if (status->state > JOB_RUNNING && status->ended_unix_ms)
        json_object_set_new(root, "ended_unix_ms", json_integer(status->ended_unix_ms));
    if (*status->cause)
        json_object_set_new(root, "cause", json_text(status->cause));
    char *line = json_dumps(root, JSON_REAL_PRECISION(9)), *text = xasprintf("%s\n", line);
    free(line);
    json_decref(root);
    return text;
}

int record_write_status(const char *folder, const struct job_status *status, struct error *err)
{
    char *text = record_status_text(status);
    int result = record_write_file(folder, RUNFILE_STATUS, text, err);
    free(text);
    return result;
}

char *record_build_id(const char *program)
{
    int fd = open(program, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
    const void *bytes = NULL;
    ssize_t size = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    char *id = size > 0 ? xcalloc(2 * size + 1, 1) : NULL;
    for (ssize_t i = 0; i < size; i++)
        snprintf(id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return id;
}

int record_write_build(const char *folder, const char *program, struct error *err)
{
    char *id = record_build_id(program), *path = realpath(program, NULL);
    char *line = xasprintf("%s  %s\n", id ? id : "none", path ? path : program);
    int result = record_write_file(folder, RUNFILE_BUILD, line, err);
    free(line);
    free(path);
    free(id);
    return result;
}

char *record_read_build(const char *folder)
{
    struct error ignored;
    char *text = record_read_file(folder, RUNFILE_BUILD, &ignored);
    if (text)
        text[strcspn(text, " \n")] = '\0';
    return text;
}

int record_add_submissions(const char *folder, const struct words *lines, struct error *err)
{
    char *path = xasprintf("%s/%s", folder, RUNFILE_SUBMISSIONS), *text = words_join(lines, "\n");
    int fd = run_file_create(folder, RUNFILE_SUBMISSIONS, O_WRONLY | O_APPEND);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "a");
    bool written = file && fprintf(file, "%s\n", text) >= 0;
    written = file && fclose(file) == 0 && written;
    int result = written ? 0 : error_system(err, "writing %s", path);
    free(text);
    free(path);
    return result;
}

void record_read_submissions(const char *folder, struct words *lines)
{
    struct error ignored;
    char *text = record_read_file(folder, RUNFILE_SUBMISSIONS, &ignored);
    words_split(lines, text ? text : "", "\n");
    free(text);
}

static bool lists_cases(const json_t *cases)
{
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const char *folder = json_string_value(json_object_get(json_array_get(cases, i), "folder"));
        if (!folder || !run_name_is_valid(folder))
            return false;
    }
    return json_array_size(cases) > 0;
}

json_t *record_read_sweep(const char *folder, struct error *err)
{
    char *text = record_read_file(folder, RUNFILE_SWEEP, err);
    if (!text)
        return NULL;
    json_error_t problem;
    json_t *root = json_loads(text, 0, &problem);
    free(text);
    if (!root)
        error_set(err, "%s/%s:%d: %s", folder, RUNFILE_SWEEP, problem.line, problem.text);
    else if (json_integer_value(json_object_get(root, "version")) > FORMAT_VERSION)
        error_set(err, "%s/%s: written by a newer Rankwise", folder, RUNFILE_SWEEP);
    else if (!lists_cases(json_object_get(root, "cases")))
        error_set(err, "%s/%s: not a list of a sweep's cases", folder, RUNFILE_SWEEP);
    else
        return root;
    json_decref(root);
    return NULL;
}

int record_write_sweep(const char *folder, json_t *sweep, struct error *err)
{
    json_t *root = json_pack("{s:i}", "version", FORMAT_VERSION);
    json_object_update(root, sweep);
    json_decref(sweep);
    char *text = json_dumps(root, 0);
    int result = record_write_file(folder, RUNFILE_SWEEP, text, err);
    free(text);
    json_decref(root);
    return result;
}

int record_claim(const char *out, const char *name)
{
    /* One byte of one file for each run, so that a folder can be moved while it is claimed. */
    struct flock lock = {
        .l_type = F_WRLCK, .l_start = (off_t)(hash_text(0, name) >> 2), .l_len = 1};
    char *path = xasprintf("%s/.claims", out);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    free(path);
    if (fd < 0)
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (fcntl(fd, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES))
        return fd;
    close(fd);
    return -1;
}
