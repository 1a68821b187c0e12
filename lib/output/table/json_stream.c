#include "output/table/json_stream.h"

#include "common/json.h"

#include <inttypes.h>
#include <math.h>

/* The top's members, and the rows of its tables, each get a line. */
static void begin_item(struct json_stream *stream, const char *key, bool is_row)
{
    if (stream->has_items)
        putc_unlocked(',', stream->out);
    if (stream->depth == 1 || (stream->depth == 2 && is_row))
        fputs_unlocked(stream->depth == 1 ? "\n " : "\n  ", stream->out);
    else if (stream->has_items)
        putc_unlocked(' ', stream->out);
    stream->has_items = true;
    if (key) {
        putc_unlocked('"', stream->out);
        fputs_unlocked(key, stream->out);
        fputs_unlocked("\": ", stream->out);
    }
}

void json_stream_open(struct json_stream *stream, const char *key, char bracket)
{
    begin_item(stream, key, true);
    putc_unlocked(bracket, stream->out);
    stream->depth++;
    stream->has_items = false;
}

void json_stream_close(struct json_stream *stream, char bracket)
{
    if (--stream->depth == 0)
        fprintf(stream->out, "\n%c\n", bracket);
    else
        putc_unlocked(bracket, stream->out);
    stream->has_items = true;
}

static void put_value(struct json_stream *stream, json_t *value)
{
    json_dumpf(value, stream->out, JSON_ENCODE_ANY);
    json_decref(value);
}

static bool needs_no_escapes(const char *text)
{
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
    return !*text;
}

void json_stream_text(struct json_stream *stream, const char *key, const char *text)
{
    begin_item(stream, key, false);
    if (text && needs_no_escapes(text))
        fprintf(stream->out, "\"%s\"", text);
    else
        put_value(stream, json_text(text));
}

void json_stream_count(struct json_stream *stream, const char *key, uint64_t count)
{
    begin_item(stream, key, false);
    fprintf(stream->out, "%" PRIu64, count);
}

void json_stream_index(struct json_stream *stream, const char *key, int64_t index)
{
    if (index < 0)
        json_stream_text(stream, key, NULL);
    else
        json_stream_count(stream, key, (uint64_t)index);
}

void json_stream_figure(struct json_stream *stream, const char *key, double figure)
{
    begin_item(stream, key, false);
    if (isfinite(figure))
        fprintf(stream->out, "%.10g", figure);
    else
        put_value(stream, json_figure(figure));
}

void json_stream_flag(struct json_stream *stream, const char *key, bool flag)
{
    begin_item(stream, key, false);
    fputs_unlocked(flag ? "true" : "false", stream->out);
}

void json_stream_ranks(struct json_stream *stream, const char *key, const struct rankset *ranks)
{
    json_stream_open(stream, key, '[');
    for (int32_t rank = -1; (rank = rankset_next(ranks, rank)) >= 0;)
        json_stream_index(stream, NULL, rank);
    json_stream_close(stream, ']');
}
