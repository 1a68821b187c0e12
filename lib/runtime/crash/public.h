/* public.h: rankwise_debug.h, for the files that define it. */
#ifndef RANKWISE_RUNTIME_CRASH_PUBLIC_H
#define RANKWISE_RUNTIME_CRASH_PUBLIC_H

#include "runtime/core/recorder.h"

#pragma GCC visibility push(default)
#include <rankwise_debug.h>
#pragma GCC visibility pop

#endif
