#include "export/json_stream.h"

#include "base/json.h"

#include <inttypes.h>
#include <math.h>

/* The top's members, and the rows of its tables, each get a line. */
static void begin_item(struct stream *stream, const char *key, bool is_row)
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

void stream_open(struct stream *stream, const char *key, char bracket)
{
    begin_item(stream, key, true);
    putc_unlocked(bracket, stream->out);
    stream->depth++;
    stream->has_items = false;
}

void stream_close(struct stream *stream, char bracket)
{
    if (--stream->depth == 0)
        fprintf(stream->out, "\n%c\n", bracket);
    else
        putc_unlocked(bracket, stream->out);
    stream->has_items = true;
}

void stream_text(struct stream *stream, const char *key, const char *text)
{
    begin_item(stream, key, false);
    json_t *value = json_text(text);
    json_dumpf(value, stream->out, JSON_ENCODE_ANY);
    json_decref(value);
}

void stream_count(struct stream *stream, const char *key, uint64_t count)
{
    begin_item(stream, key, false);
    fprintf(stream->out, "%" PRIu64, count);
}

void stream_index(struct stream *stream, const char *key, int64_t index)
{
    if (index < 0)
        stream_text(stream, key, NULL);
    else
        stream_count(stream, key, (uint64_t)index);
}

void stream_figure(struct stream *stream, const char *key, double figure)
{
    begin_item(stream, key, false);
    if (isfinite(figure))
        fprintf(stream->out, "%.10g", figure);
    else
        fputs_unlocked("null", stream->out);
}

void stream_flag(struct stream *stream, const char *key, bool flag)
{
    begin_item(stream, key, false);
    fputs_unlocked(flag ? "true" : "false", stream->out);
}
