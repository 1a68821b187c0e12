#include "common/base64.h"

/* Three bytes make four digits. */
static void spell_group(char text[4], uint32_t group)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (int place = 0; place < 4; place++)
        text[place] = digits[group >> 6 * (3 - place) & 63];
}

void base64_add(struct base64 *encoder, const void *bytes, size_t size)
{
    char text[4096];
    size_t used = 0;
    for (size_t i = 0; i < size; i++) {
        encoder->held = encoder->held << 8 | ((const unsigned char *)bytes)[i];
        if (++encoder->held_count < 3)
            continue;
        encoder->held_count = 0;
        spell_group(text + used, encoder->held);
        if ((used += 4) == sizeof text) {
            fwrite(text, 1, used, encoder->out);
            used = 0;
        }
    }
    fwrite(text, 1, used, encoder->out);
}

void base64_end(struct base64 *encoder)
{
    if (!encoder->held_count)
        return;
    char text[4];
    int padding = 3 - encoder->held_count;
    spell_group(text, encoder->held << 8 * padding);
    fprintf(encoder->out, "%.*s%.*s", 4 - padding, text, padding, "==");
    encoder->held_count = 0;
}
