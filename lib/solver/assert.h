/* assert.h: assertions that only `make DEBUG=TRUE` or `make USE_ASSERTION=TRUE` checks. */
#ifndef RANKWISE_SOLVER_ASSERT_H
#define RANKWISE_SOLVER_ASSERT_H

#include <rankwise_debug.h>

#ifdef HEAT_ASSERTIONS
#define HEAT_ASSERT RANKWISE_ASSERT
#else
#define HEAT_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

#endif
