#include "common/sigsafe/rank_list.h"

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static bool read_rank(const char **cursor, int32_t *rank)
{
    const char *start = skip_blanks(*cursor), *text = start;
    for (*rank = 0; *text >= '0' && *text <= '9' && *rank < RANK_LIMIT; text++)
        *rank = *rank * 10 + (*text - '0');
    *cursor = skip_blanks(text);
    return text != start && *rank < RANK_LIMIT;
}

int rank_list_next(const char **cursor, struct rank_range *range)
{
    const char *text = skip_blanks(*cursor);
    if (!*text)
        return 0;
    if ((text[0] | 0x20) == 'a' && (text[1] | 0x20) == 'l' && (text[2] | 0x20) == 'l') {
        *range = (struct rank_range){0, RANK_OPEN_END};
        text = skip_blanks(text + 3);
    } else {
        if (!read_rank(&text, &range->first))
            return -1;
        range->last = range->first;
        if (*text == '-') {
            text++;
            if (!read_rank(&text, &range->last) || range->last < range->first)
                return -1;
        }
    }
    if (*text && (*text++ != ',' || !*skip_blanks(text)))
        return -1;
    *cursor = text;
    return 1;
}

bool rank_list_has(const char *list, int32_t rank)
{
    struct rank_range range;
    while (rank_list_next(&list, &range) > 0)
        if (rank >= range.first && rank <= range.last)
            return true;
    return false;
}
