#include "common/text.h"

#include "common/memory.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

bool text_to_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}

bool text_to_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && isfinite(*value);
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_is_among(const char *word, const char *const *words)
{
    while (words && *words && strcmp(*words, word) != 0)
        words++;
    return words && *words;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t n = strlen(text); n && isspace((unsigned char)text[n - 1]); n--)
        text[n - 1] = '\0';
    return text;
}

char *text_next_line(char **cursor)
{
    char *line = *cursor;
    if (!*line)
        return NULL;
    char *end = strchrnul(line, '\n');
    *cursor = *end ? end + 1 : end;
    if (end > line && end[-1] == '\r')
        end--;
    *end = '\0';
    return line;
}

enum { LONGEST_WORD = 64 };

/* Edits that turn A into B, ignoring case; swapping two neighbours is one edit. */
static int edit_distance(const char *a, const char *b)
{
    int rows = (int)strnlen(a, LONGEST_WORD), columns = (int)strnlen(b, LONGEST_WORD);
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
            int best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !same);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

const char *text_nearest(const char *word, const char *const *candidates, size_t count)
{
    const char *nearest = NULL;
    int least = 2 + (int)strnlen(word, LONGEST_WORD) / 3;
    for (size_t i = 0; i < count; i++) {
        int distance = edit_distance(word, candidates[i]);
        if (distance < least) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

static void put_replacing(FILE *out, const char *text, char special, const char *replacement)
{
    for (; *text; text++)
        if (*text == special)
            fputs(replacement, out);
        else
            putc(*text, out);
}

void text_make_printable(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\177')
            *text = *text == '\t' ? ' ' : '?';
}

void text_put_shell(FILE *out, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,/:@%";
    if (*text && !text[strspn(text, plain)]) {
        fputs(text, out);
        return;
    }
    putc('\'', out);
    put_replacing(out, text, '\'', "'\\''");
    putc('\'', out);
}

void text_put_csv(FILE *out, const char *text)
{
    double number;
    bool formula = *text && strchr("=+-@\t\r", *text) && !text_to_number(text, &number);
    if (!formula && !strpbrk(text, ",\"\r\n")) {
        fputs(text, out);
        return;
    }
    fputs(formula ? "\"'" : "\"", out);
    put_replacing(out, text, '"', "\"\"");
    putc('"', out);
}

size_t text_character_size(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text, first = bytes[0];
    if (first < 0x80)
        return 1;
    size_t size = first < 0xc2 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : first < 0xf5 ? 4 : 0;
    /* The second byte rules out overlong forms, surrogates, and what lies past U+10FFFF. */
    int least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    int most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < size; i++, least = 0x80, most = 0xbf)
        if (bytes[i] < least || bytes[i] > most)
            return 0;
    return size;
}

/* What stands in markup for the character of that SIZE at TEXT, or NULL if it may stay. XML has no
 * way to write control characters, U+FFFE or U+FFFF. */
static const char *html_substitute(const char *text, size_t size)
{
    static const char *const entities[] = {
        ['"'] = "&#34;", ['&'] = "&#38;", ['\''] = "&#39;", ['<'] = "&#60;", ['>'] = "&#62;"};
    const unsigned char *bytes = (const unsigned char *)text;
    if (!size || (bytes[0] == 0xef && bytes[1] == 0xbf && bytes[2] >= 0xbe))
        return "\xef\xbf\xbd";
    if (bytes[0] < ' ')
        return *text == '\t' || *text == '\n' ? NULL : " ";
    return bytes[0] < COUNT_OF(entities) ? entities[bytes[0]] : NULL;
}

void text_put_html(FILE *out, const char *text)
{
    const char *unwritten = text;
    while (*text) {
        size_t size = text_character_size(text);
        const char *substitute = html_substitute(text, size), *next = text + MAX(size, 1);
        if (substitute) {
            fwrite(unwritten, 1, (size_t)(text - unwritten), out);
            fputs(substitute, out);
            unwritten = next;
        }
        text = next;
    }
    fputs(unwritten, out);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void text_put_html_within(FILE *out, const char *text, size_t most)
{
    size_t length = strlen(text);
    if (length <= most) {
        text_put_html(out, text);
        return;
    }
    size_t head = most - most / 3, tail = length - most / 3;
    for (int i = 0; i < 3 && head && continues_character(text[head]); i++)
        head--;
    for (int i = 0; i < 3 && continues_character(text[tail]); i++)
        tail++;
    char *start = xstrndup(text, head);
    text_put_html(out, start);
    fputs("\xe2\x80\xa6", out);
    text_put_html(out, text + tail);
    free(start);
}

struct figure text_bytes(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", unit && bytes < 100, bytes, units[unit]);
    return figure;
}

struct figure text_seconds(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    struct figure figure;
    if (seconds >= 600) {
        double minutes = round(seconds / 60);
        if (minutes < 60)
            snprintf(figure.text, sizeof figure.text, "%.0f min", minutes);
        else
            snprintf(figure.text, sizeof figure.text, "%.0f h %02.0f min", floor(minutes / 60),
                     fmod(minutes, 60));
        return figure;
    }
    size_t unit = 0;
    for (; seconds != 0 && fabs(seconds) < 0.9995 && unit + 1 < COUNT_OF(units); unit++)
        seconds *= 1000;
    snprintf(figure.text, sizeof figure.text, "%.3g %s", seconds, units[unit]);
    return figure;
}
