/* stamp.h: a word that changes when a file does. */
#ifndef RANKWISE_JOBS_STAMP_H
#define RANKWISE_JOBS_STAMP_H

#include <stdint.h>
#include <time.h>

struct stamp {
    char text[72];           /* "" if nothing is there */
    int64_t changed_unix_ns; /* when a file that it covers was last touched */
};

/* Of a program, its build-id. Of a small file, its contents; of a large one, its size and date.
 * Of a folder or a pattern, those of its files, less hidden files and editors' backups. */
struct stamp stamp_of(const char *path);

static inline int64_t stamp_ns(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

#endif
