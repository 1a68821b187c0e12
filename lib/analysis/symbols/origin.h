/* origin.h: whose code it is. This alone decides what counts as the user's own. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_ORIGIN_H
#define RANKWISE_ANALYSIS_SYMBOLS_ORIGIN_H

#include <stdbool.h>

struct frame;

/* The library at PATH is the C library, a language's runtime, part of MPI, or ours. */
bool origin_is_system_module(const char *path);

/* FRAME is the Python interpreter's own, whether that is a file of its own or linked into a
 * program. */
bool origin_is_interpreters(const struct frame *frame);

bool origin_is_own(const struct frame *frame);

#endif
