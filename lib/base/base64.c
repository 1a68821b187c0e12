#include "base/base64.h"

/* Three bytes make four digits, of which the last PADDING stand for nothing. */
static void put_group(struct base64 *encoder, int padding)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (int place = 3; place >= 0; place--)
        putc_unlocked(place < padding ? '=' : digits[encoder->held >> 6 * place & 63],
                      encoder->out);
    encoder->held_count = 0;
}

void base64_add(struct base64 *encoder, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        encoder->held = encoder->held << 8 | ((const unsigned char *)bytes)[i];
        if (++encoder->held_count == 3)
            put_group(encoder, 0);
    }
}

void base64_end(struct base64 *encoder)
{
    int padding = 3 - encoder->held_count;
    encoder->held <<= 8 * padding;
    if (encoder->held_count)
        put_group(encoder, padding);
}
