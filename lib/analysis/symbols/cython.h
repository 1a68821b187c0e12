/* cython.h: from the C that Cython wrote back to the user's functions and lines. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_CYTHON_H
#define RANKWISE_ANALYSIS_SYMBOLS_CYTHON_H

#include "analysis/symbols/cache.h"

/* If Cython wrote the function of FRAME, at ADDRESS in BINARY, give it the user's name and line. */
void cython_translate(struct symbols *symbols, const struct binary *binary, uint64_t address,
                      struct frame *frame);

#endif
