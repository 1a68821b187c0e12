/* json_stream.h: JSON written as it goes. As a Jansson tree, the rows for 100,000 ranks would take
 * several times the memory of the profile, and longer than merging it. */
#ifndef RANKWISE_OUTPUT_TABLE_JSON_STREAM_H
#define RANKWISE_OUTPUT_TABLE_JSON_STREAM_H

#include "common/rankset.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json_stream {
    FILE *out;
    int depth;
    bool has_items; /* the innermost array or object */
};

/* KEY is NULL in an array and at the top, and needs no escaping. BRACKET is one of []{}. */
void json_stream_open(struct json_stream *stream, const char *key, char bracket);
void json_stream_close(struct json_stream *stream, char bracket);

void json_stream_text(struct json_stream *stream, const char *key,
                      const char *text); /* NULL is null */
void json_stream_count(struct json_stream *stream, const char *key, uint64_t count);
void json_stream_index(struct json_stream *stream, const char *key,
                       int64_t index); /* below 0 is null */
void json_stream_figure(struct json_stream *stream, const char *key,
                        double figure); /* NaN as by json_figure */
void json_stream_flag(struct json_stream *stream, const char *key, bool flag);
void json_stream_ranks(struct json_stream *stream, const char *key, const struct rankset *ranks);

#endif
