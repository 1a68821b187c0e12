/* old_glibc.h: a container can have an older glibc than the machine that built us. The runtime
 * loads on any since 2.17 (see runtime/glibc), but below 2.28 it only passes calls on. */
#ifndef RANKWISE_RUNTIME_CORE_OLD_GLIBC_H
#define RANKWISE_RUNTIME_CORE_OLD_GLIBC_H

#include <stdbool.h>

__attribute__((visibility("hidden"))) bool glibc_is_too_old(void);

#endif
