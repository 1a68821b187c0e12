/* rankwise_debug.h: assertions, print-debugging and floating-point traps for C and C++.
 * With -DRANKWISE_DISABLE nothing is linked: rankwise_abort still aborts, and the rest vanishes. */
#ifndef RANKWISE_DEBUG_H
#define RANKWISE_DEBUG_H

enum rankwise_trap {
    RANKWISE_TRAP_INVALID = 1,
    RANKWISE_TRAP_ZERO = 2,
    RANKWISE_TRAP_OVERFLOW = 4,
    RANKWISE_TRAP_ALL = 7
};

#ifdef RANKWISE_DISABLE

#include <stdio.h>
#include <stdlib.h>

#define RANKWISE_ASSERT(condition) ((void)sizeof(!(condition)))
#define rankwise_abort(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), abort())
#define rankwise_print(...) ((void)sizeof(printf(__VA_ARGS__)))
#define rankwise_print_on(ranks, ...) ((void)sizeof(ranks), rankwise_print(__VA_ARGS__))
#define rankwise_trap_fpe(traps) ((void)sizeof(traps))
#define rankwise_catch_crashes(on) ((void)sizeof(on))

#else

#ifdef __cplusplus
extern "C" {
#endif

/* Abort unless CONDITION holds, naming it and its line. NDEBUG has no effect on it. */
#define RANKWISE_ASSERT(condition)                                                                 \
    (__builtin_expect(!(condition), 0) ? rankwise_assert_failed(#condition, __FILE__, __LINE__)    \
                                       : (void)0)

/* Print the message, flush stdout, and abort(). The message goes into Backtrace.RANK too. */
__attribute__((noreturn, format(printf, 1, 2))) void rankwise_abort(const char *format, ...);

/* Write "[rank 2 +1.503211s] TEXT" to stderr at once, as one line, so that a crash cannot lose it.
 * If RANKWISE_PRINT_RANKS holds a set such as 0,4-7, only those ranks print. Keeps errno. */
__attribute__((format(printf, 1, 2))) void rankwise_print(const char *format, ...);
/* The same, on those of RANKS alone. */
__attribute__((format(printf, 2, 3))) void rankwise_print_on(const char *ranks, const char *format,
                                                             ...);

/* Stop at these exceptions, and at those in RANKWISE_TRAP_FPE. It holds for this thread and for
 * threads started later; to reach OpenMP threads that exist, call it in a parallel region. */
void rankwise_trap_fpe(unsigned traps);

/* With 0, a crash writes no Backtrace.RANK. It does by default. */
void rankwise_catch_crashes(int on);

/* Serves RANKWISE_ASSERT. */
__attribute__((noreturn)) void rankwise_assert_failed(const char *condition, const char *file,
                                                      int line);

#ifdef __cplusplus
}
#endif

#endif

#endif
