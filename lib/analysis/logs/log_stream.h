/* log_stream.h: a log of any size, as the lines that may tell of a failure and those around them.
 * Private to this module. */
#ifndef RANKWISE_ANALYSIS_LOGS_LOG_STREAM_H
#define RANKWISE_ANALYSIS_LOGS_LOG_STREAM_H

#include <stdbool.h>
#include <stddef.h>

struct error;

struct line_taker {
    /* LINE has no line end, and may be changed. Returns whether it told of a failure, and so
     * whether those that follow are wanted. */
    bool (*take)(void *context, char *line);
    void (*skip)(void *context); /* some lines were passed over */
    void *context;
};

/* Give TAKER every line in the SIZE bytes of TEXT, which is changed and needs room for one more. */
void log_stream_text(const struct line_taker *taker, char *text, size_t size);
/* The same for the file FD, called PATH. All of its last 256 KiB is given, and of the rest what
 * sieve.h catches. On failure, TAKER has had what came before. */
int log_stream_file(const struct line_taker *taker, int fd, const char *path, struct error *err);

#endif
