/* arithmetic.h: numbers written as expressions. Private to lib/common/config. */
#ifndef RANKWISE_COMMON_CONFIG_ARITHMETIC_H
#define RANKWISE_COMMON_CONFIG_ARITHMETIC_H

#include <stdbool.h>

struct config;

/* True if TEXT has a finite value. It may use + - * / ^ ** ( ), sqrt and a few more functions, pi,
 * and the keys of the maps that hold NODE. */
bool arithmetic_evaluate(const struct config *node, const char *text, double *value);

#endif
