/* gomp.h: following GCC's libgomp, which has no interface for tools. */
#ifndef RANKWISE_RUNTIME_OPENMP_GOMP_H
#define RANKWISE_RUNTIME_OPENMP_GOMP_H

/* Send the calls of the modules that are loaded now through us. One that is loaded later may bring
 * a libgomp of its own, as Python's packages do, and is left alone. */
__attribute__((visibility("hidden"))) void gomp_start(void);

#endif
