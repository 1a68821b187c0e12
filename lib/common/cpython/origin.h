/* origin.h: whose Python code it is. Signal-safe. */
#ifndef RANKWISE_COMMON_CPYTHON_ORIGIN_H
#define RANKWISE_COMMON_CPYTHON_ORIGIN_H

#include <stdbool.h>
#include <stdint.h>

enum cpython_origin {
    CPYTHON_LIBRARY,   /* the standard library, and mpi4py */
    CPYTHON_GENERATED, /* from a string, or written by an installer */
    CPYTHON_PACKAGE,
    CPYTHON_USER,
};

enum cpython_origin cpython_origin(const char *file, const char *function);

/* A hash of the name of the installed package that the file at PATH is in, or 0 if it is in none.
 */
uint64_t cpython_package(const char *path);

/* Does code of FILE run only during an import? */
bool cpython_is_importer(const char *file);

#endif
