/* symbol.h: defining a function in the place of a library's. */
#ifndef RANKWISE_RUNTIME_SYMBOL_H
#define RANKWISE_RUNTIME_SYMBOL_H

#include "runtime/core/recorder.h"

/* Begins the definition of NAME, which C knows as our_NAME. That keeps it clear of the library's
 * header, whose prototype may be a macro, renamed, or of other types. */
#define SYMBOL(type, name, ...)                                                                    \
    RECORDER_EXPORT type our_##name(__VA_ARGS__) __asm__(#name);                                   \
    RECORDER_EXPORT type our_##name(__VA_ARGS__)

#endif
