#include "analysis/verdict/printed.h"

#include "analysis/stacks/libraries.h"
#include "analysis/symbols/names.h"
#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"
#include "rundir/records/view.h"

#include <ctype.h>
#include <stdlib.h>

enum { RING = OUTPUT_BLOCKS * OUTPUT_BLOCK, BRIEF = 2048 };

static void read_stack(struct stack *stack, struct symbols *symbols, const struct view *view,
                       const uint64_t *frames, uint32_t count)
{
    for (uint32_t i = 0; i < count && i < WORDS_FRAMES; i++)
        stack_add_caller(stack, symbols, symbols_in_view(symbols, view, frames[i]), NULL);
    stack->cut = count >= WORDS_FRAMES;
}

static int compare_lines(const void *left, const void *right)
{
    const struct printed_line *a = left, *b = right;
    return SMALLER_FIRST(a->offset, b->offset);
}

/* Returns how many bytes of the output came before the text. */
static uint64_t read_text(struct printed *printed, const struct view *view, uint64_t end,
                          size_t most)
{
    const char *ring = (const char *)VIEW_RECORDS(view, output_text);
    uint64_t stored = (uint64_t)VIEW_COUNT(view, output_text) * OUTPUT_BLOCK;
    /* A rank that runs goes on printing while it is saved. */
    if (stored < RING && end > stored)
        end = stored;
    uint64_t start = end > most ? end - most : 0;
    for (uint64_t at = start; start && at + 1 < end; at++)
        if (ring[at % RING] == '\n') {
            start = at + 1;
            break;
        }
    printed->size = end - start;
    printed->text = xcalloc(printed->size + 1, 1);
    for (size_t i = 0; i < printed->size; i++) {
        char c = ring[(start + i) % RING];
        printed->text[i] = (char)(c ? c : ' ');
    }
    return start;
}

void printed_read(struct printed *printed, struct symbols *symbols, const struct view *view,
                  bool in_full)
{
    const struct output_record *output = VIEW_GET(view, output, 1);
    if (!output || !output->bytes || !VIEW_COUNT(view, output_text))
        return;
    *printed = (struct printed){.unflushed = output->unflushed,
                                .unix_ns = view_unix_ns(view, output->ticks),
                                .ends_in_error = output->fd == 2};
    uint64_t start = read_text(printed, view, output->bytes, in_full ? RING : BRIEF);
    VIEW_EACH (view, output_mark, mark) {
        if (!in_full || !mark->fd || mark->start < start || mark->start - start >= printed->size)
            continue;
        struct printed_line *line = APPEND(printed->lines, printed->line_count);
        *line = (struct printed_line){.offset = mark->start - start,
                                      .unix_ns = view_unix_ns(view, mark->ticks),
                                      .is_error = mark->fd == 2};
        read_stack(&line->stack, symbols, view, mark->frames, mark->count);
    }
    SORT(printed->lines, printed->line_count, compare_lines);
}

void printed_clear(struct printed *printed)
{
    for (size_t i = 0; i < printed->line_count; i++)
        stack_clear(&printed->lines[i].stack);
    free(printed->lines);
    free(printed->text);
    *printed = (struct printed){0};
}

/* It was printed from within the frame END, or from too deep in a library to tell. */
static bool is_within(const struct printed_line *line, const struct frame *end)
{
    for (size_t i = 0; i < line->stack.count; i++) {
        const struct frame *frame = &line->stack.frames[i].frame;
        if (frame->module == end->module && frame->address == end->address)
            return true;
    }
    const struct frame *where = stack_where(&line->stack);
    return !where || (line->stack.cut && frame_is_in_known_library(where));
}

/* A line's time comes from another clock, and the message may be microseconds before the end. */
size_t printed_size_before(const struct printed *printed, int64_t unix_ns,
                           const struct stack *stack)
{
    const struct frame *end = stack ? stack_where(stack) : NULL;
    for (size_t i = 0; unix_ns && i < printed->line_count; i++)
        if (printed->lines[i].unix_ns > unix_ns && (!end || is_within(&printed->lines[i], end)))
            return printed->lines[i].offset;
    return printed->size;
}

/* How many of MESSAGE's first characters stand at TEXT, if blanks and line ends do not count. */
static size_t count_alike(const char *text, const char *end, const char *message, size_t most)
{
    size_t count = 0;
    for (; count < most; count++, text++, message++) {
        while (count && text < end && isspace((unsigned char)*text))
            text++;
        message += strspn(message, " \t");
        if (!*message)
            return most;
        if (text == end || *text != *message)
            break;
    }
    return count;
}

/* The last place in TEXT that has the most of MESSAGE's start, and at least FEWEST characters; or
 * NULL. A quotation may be joined from lines that are apart. */
static const char *find_start(const char *text, size_t size, const char *message, size_t fewest)
{
    enum { MOST = 32 };
    const char *best = NULL;
    for (const char *at = text; at < text + size; at++) {
        size_t count = count_alike(at, text + size, message, MOST);
        if (count >= fewest) {
            fewest = count;
            best = at;
        }
    }
    return best;
}

bool printed_has(const struct printed *printed, const char *message)
{
    return printed->text && find_start(printed->text, printed->size, message, 20);
}

const struct printed_line *printed_find(const struct printed *printed, size_t size,
                                        const char *message)
{
    const char *start = printed->text ? find_start(printed->text, size, message, 4) : NULL;
    const struct printed_line *found = NULL;
    for (size_t i = 0; start && i < printed->line_count; i++)
        if (printed->text + printed->lines[i].offset <= start)
            found = &printed->lines[i];
    /* A library's long report has marks on its first lines only. */
    if (!found || stack_called(&found->stack))
        return found;
    /* The mark is another line's if lines lie between, unless one call printed them as its box. */
    const char *from = printed->text + found->offset;
    const char *line_start = memrchr(from, '\n', start - from);
    for (const char *c = from; line_start && c < line_start; c++)
        if (isalnum((unsigned char)*c))
            return NULL;
    return found;
}

static char *copy_field(const char *field, size_t size)
{
    char *text = xstrndup(field, size);
    for (char *c = text; (c = strchr(c, '\n'));)
        *c = ' ';
    text_make_printable(text);
    const char *trimmed = text_trim(text);
    return memmove(text, trimmed, strlen(trimmed) + 1);
}

struct thrown *thrown_read(struct symbols *symbols, const struct view *view)
{
    const struct thrown_record *best = NULL;
    VIEW_EACH (view, thrown, record) {
        if (!record->ticks || record->state > THROWN_CAUGHT)
            continue;
        if (!best || (!record->state == !best->state ? record->ticks > best->ticks : record->state))
            best = record;
    }
    if (!best)
        return NULL;
    struct thrown *thrown = xcalloc(1, sizeof *thrown);
    char *mangled = copy_field(best->type, sizeof best->type);
    *thrown = (struct thrown){.type = name_of_type(mangled),
                              .what = copy_field(best->what, sizeof best->what),
                              .state = best->state,
                              .unix_ns = view_unix_ns(view, best->ticks)};
    free(mangled);
    static const char unnamed[] = "(anonymous namespace)::";
    if (text_starts_with(thrown->type, unnamed))
        memmove(thrown->type, thrown->type + strlen(unnamed),
                strlen(thrown->type) - strlen(unnamed) + 1);
    read_stack(&thrown->stack, symbols, view, best->frames, best->count);
    return thrown;
}

void thrown_destroy(struct thrown *thrown)
{
    if (!thrown)
        return;
    stack_clear(&thrown->stack);
    free(thrown->type);
    free(thrown->what);
    free(thrown);
}
