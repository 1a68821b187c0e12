/* file.h: whole files in, and files out that appear complete or not at all. */
#ifndef RANKWISE_COMMON_FILE_H
#define RANKWISE_COMMON_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct error;
struct words;

/* The bytes of PATH with a NUL after them, for the caller to free; SIZE may be NULL.
 * NULL if it cannot be read or holds more than LIMIT bytes. */
char *file_read(const char *path, size_t limit, size_t *size, struct error *err);

/* As file_read, for a file that a person saved: without its byte-order mark, UTF-16 turned into
 * UTF-8, and refused if it is not text. */
char *file_read_text(const char *path, size_t limit, struct error *err);

/* Add to NAMES those in FOLDER that match the shell's PATTERN, hidden ones too but not "." or "..".
 * Numbers in them sort by value. Returns -1 with errno if FOLDER cannot be read. */
int file_list(struct words *names, const char *folder, const char *pattern);

/* Create a folder and its missing parents. */
int file_make_folders(const char *path, struct error *err);

/* Remove PATH and all below it, following no links. It need not exist. */
int file_remove_tree(const char *path, struct error *err);

/* A hidden name beside PATH, unique to this process and call, to build it under. Caller frees. */
char *file_temporary_name(const char *path);

/* Is it a pipe or a device, which must be written to and never replaced? */
bool file_is_stream(const char *path);

struct output {
    FILE *stream;
    char *path, *temporary;
};

/* Start writing PATH, under a temporary name unless it is a stream. End with output_commit or
 * output_discard. */
int output_open(struct output *output, const char *path, struct error *err);
/* Check every write, then rename. On failure nothing is left, and an older PATH is unharmed. */
int output_commit(struct output *output, struct error *err);
void output_discard(struct output *output); /* accepts a zeroed or ended output */

#endif
