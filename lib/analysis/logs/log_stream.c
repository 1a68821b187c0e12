#include "analysis/logs/log_stream.h"

#include "analysis/logs/sieve.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A chunk stays in the processor's cache between the read and the sieve. A line that is longer
 * than a block may be taken in pieces. */
enum { BLOCK = 16 << 10, CHUNK = 256 << 10, CARRY = 4 * BLOCK };
enum {
    LARGEST_UTF16 = 1 << 28,
    LARGEST_FILE_GIB = 16,
    LARGEST_PIPE_GIB = 2,
    MOST_PARSED_MIB = 256,
    MOST_PARSED_OF_PIPE_MIB = 16
};

/* Returns whether a line of the last half block told of a failure. */
static bool give_lines(const struct line_taker *taker, char *text, size_t size)
{
    char *end = text + size, after = *end;
    bool is_telling = false;
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    for (char *stop; text < end; text = stop + 1) {
        stop = memchr(text, '\n', end - text);
        *(stop = stop ? stop : end) = '\0';
        is_telling |= taker->take(taker->context, text) && end - stop < BLOCK / 2;
    }
    *end = after;
    return is_telling;
}

void log_stream_text(const struct line_taker *taker, char *text, size_t size)
{
    give_lines(taker, text, size);
}

struct stream {
    const struct line_taker *taker;
    char *start, *next, *end; /* what is neither given nor dropped; what is not sieved; the end */
    bool wants_next;
    size_t parsed;
};

/* A block is held back until the next is sieved, since a message comes before the trace. */
static void sift_block(struct stream *stream)
{
    char *block = stream->next, *newline = memrchr(block, '\n', BLOCK);
    stream->next = newline ? newline + 1 : block + BLOCK;
    bool is_caught = sieve_catches(block, stream->next - block);
    if (is_caught || stream->wants_next) {
        size_t size = stream->next - stream->start;
        stream->wants_next = give_lines(stream->taker, stream->start, size) || is_caught;
        stream->parsed += size;
        stream->start = stream->next;
    } else if (stream->start < block) {
        stream->taker->skip(stream->taker->context);
        stream->start = block;
    }
}

static ssize_t read_chunk(int fd, char *chunk)
{
    size_t used = 0;
    for (ssize_t got = 1; got && used < CHUNK; used += got)
        if ((got = read(fd, chunk + used, CHUNK - used)) < 0)
            return -1;
    return (ssize_t)used;
}

static int give_utf16(const struct line_taker *taker, const char *path, struct error *err)
{
    char *text = file_read_text(path, LARGEST_UTF16, err);
    if (!text)
        return -1;
    give_lines(taker, text, strlen(text));
    free(text);
    return 0;
}

static int refuse(const char *path, const char *what, int limit, const char *unit,
                  struct error *err)
{
    return error_set(
        err,
        "%s: %s the limit of %d %s; give only its end, as in tail -c 100M FILE | parse-backtrace -",
        path, what, limit, unit);
}

/* SIZE is -1 for a pipe. A file that is still growing is read as far as it went at first. */
static int give_chunks(const struct line_taker *taker, int fd, off_t size, const char *path,
                       struct error *err)
{
    static char buffer[CARRY + CHUNK + 1] __attribute__((aligned(4096)));
    char *chunk = buffer + CARRY;
    int most_parsed_mib = size < 0 ? MOST_PARSED_OF_PIPE_MIB : MOST_PARSED_MIB;
    struct stream stream = {.taker = taker, .start = chunk, .next = chunk, .end = chunk};
    for (off_t total = 0;;) {
        ssize_t got = read_chunk(fd, chunk);
        if (got < 0)
            return error_system(err, "%s", path);
        if (total == 0 && got >= 2 &&
            (!memcmp(chunk, "\xff\xfe", 2) || !memcmp(chunk, "\xfe\xff", 2)))
            return give_utf16(taker, path, err);
        total += got;
        stream.end = chunk + got;
        if (got < CHUNK || (size > 0 && total >= size))
            break;
        while (stream.end - stream.next >= BLOCK) {
            stream.wants_next |= size > 0 && size - total < CHUNK;
            sift_block(&stream);
        }
        if (size < 0 && total > (off_t)LARGEST_PIPE_GIB << 30)
            return refuse(path, "the input from the pipe is over", LARGEST_PIPE_GIB, "GiB", err);
        if (stream.parsed > (size_t)most_parsed_mib << 20)
            return refuse(path, "its traces and errors are over", most_parsed_mib, "MiB", err);
        memmove(stream.start - CHUNK, stream.start, stream.end - stream.start);
        stream.start -= CHUNK;
        stream.next -= CHUNK;
    }
    give_lines(taker, stream.start, stream.end - stream.start);
    return 0;
}

int log_stream_file(const struct line_taker *taker, int fd, const char *path, struct error *err)
{
    struct stat info;
    char byte;
    if (fstat(fd, &info) < 0)
        return error_system(err, "%s", path);
    if ((S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode)) && !isatty(fd) && read(fd, &byte, 1) > 0)
        return error_set(err, "%s: a device, not a log", path);
    if (S_ISREG(info.st_mode) && info.st_size > (off_t)LARGEST_FILE_GIB << 30)
        return refuse(path, "larger than", LARGEST_FILE_GIB, "GiB", err);
    if (S_ISFIFO(info.st_mode))
        fcntl(fd, F_SETPIPE_SZ, CHUNK);
    return give_chunks(taker, fd, S_ISREG(info.st_mode) ? info.st_size : -1, path, err);
}
