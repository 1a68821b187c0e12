#include "common/sigsafe/safe_text.h"

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

struct safe_text safe_text_on(char *bytes, size_t room)
{
    bytes[0] = '\0';
    return (struct safe_text){.bytes = bytes, .room = room};
}

void safe_put(struct safe_text *text, const char *more)
{
    while (*more && text->length + 1 < text->room)
        text->bytes[text->length++] = *more++;
    text->bytes[text->length] = '\0';
    text->cut |= *more != '\0';
}

void safe_join(struct safe_text *text, ...)
{
    va_list args;
    va_start(args, text);
    for (const char *more; (more = va_arg(args, const char *));)
        safe_put(text, more);
    va_end(args);
}

void safe_put_digits(struct safe_text *text, uint64_t value, unsigned base, unsigned width)
{
    char digits[24], *end = digits + sizeof digits - 1, *first = end;
    *end = '\0';
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (first > digits && (value || end - first < width));
    safe_put(text, first);
}

void safe_put_integer(struct safe_text *text, int64_t value)
{
    if (value < 0)
        safe_put(text, "-");
    safe_put_digits(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, 1);
}

int64_t safe_number(const char *text)
{
    while (text && (*text == ' ' || *text == '\t'))
        text++;
    if (!text || *text < '0' || *text > '9')
        return -1;
    int64_t value = 0;
    for (; *text >= '0' && *text <= '9' && value < INT64_MAX / 10 - 1; text++)
        value = value * 10 + (*text - '0');
    return value;
}

static bool is_word(const char *text, const char *lower_case)
{
    for (; *lower_case; text++, lower_case++)
        if ((*text | ('a' - 'A')) != *lower_case)
            return false;
    return (unsigned char)*text <= ' ';
}

bool safe_is_on(const char *text)
{
    return text && (safe_number(text) > 0 || is_word(text, "true") || is_word(text, "yes") ||
                    is_word(text, "on"));
}

size_t safe_read_proc(int32_t pid, const char *name, char *bytes, size_t room)
{
    char buffer[96];
    struct safe_text path = safe_text_on(buffer, sizeof buffer);
    safe_put(&path, "/proc/");
    safe_put_integer(&path, pid);
    safe_join(&path, "/", name, NULL);
    int fd = open(path.bytes, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    for (ssize_t got; fd >= 0 && (got = read(fd, bytes + size, room - 1 - size)) > 0;)
        size += got;
    if (fd >= 0)
        close(fd);
    bytes[size] = '\0';
    return size;
}
