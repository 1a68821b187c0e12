/* error.h: a failure, described once where it happens and printed by main. */
#ifndef RANKWISE_COMMON_ERROR_H
#define RANKWISE_COMMON_ERROR_H

#include <rankwise_error.h>

/* Each returns -1, so that `return error_set(...)` reads as failing. errno is kept. */
int error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As error_set, followed by ": " and errno's description. */
int error_system(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Put a place in front of the message that is there: "PLACE: message". */
int error_prefix(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
