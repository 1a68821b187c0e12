/* aside.h: make way for new output without losing the old. */
#ifndef RANKWISE_COMMON_ASIDE_H
#define RANKWISE_COMMON_ASIDE_H

struct error;

/* If PATH exists, rename it to PATH.old.NUMBER, with the first number that is free. */
int file_set_aside(const char *path, struct error *err);

#endif
