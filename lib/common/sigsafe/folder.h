/* folder.h: folders and files, for code that may run in a signal handler. */
#ifndef RANKWISE_COMMON_SIGSAFE_FOLDER_H
#define RANKWISE_COMMON_SIGSAFE_FOLDER_H

#include <stddef.h>
#include <stdint.h>

/* Create PATH and its missing parents. Returns -1 with errno set on failure. */
int folder_make(const char *path);

/* write(2) until all SIZE bytes are out. Returns -1 with errno set on failure. */
int write_all(int fd, const void *bytes, size_t size);

/* Returns -1 with EFBIG if a file of SIZE bytes would get this process killed by SIGXFSZ. */
int check_size_limit(uint64_t size);

#endif
