/* fingerprint.h: a file's fingerprint, which changes when the file does. */
#ifndef RANKWISE_JOBS_RUNNER_FINGERPRINT_H
#define RANKWISE_JOBS_RUNNER_FINGERPRINT_H

#include <stdint.h>
#include <time.h>

struct fingerprint {
    char text[72];           /* "" if nothing is there */
    int64_t changed_unix_ns; /* when a file that it covers was last touched */
};

/* Of a program, its build-id. Of a small file, its contents; of a large one, its size and date.
 * Of a folder or a pattern, those of its files, less hidden files and editors' backups. */
struct fingerprint fingerprint_of(const char *path);

static inline int64_t timespec_ns(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

#endif
