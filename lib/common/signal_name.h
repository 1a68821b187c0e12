/* signal_name.h: "SIGSEGV" for 11. glibc has a call for this only from 2.32. */
#ifndef RANKWISE_COMMON_SIGNAL_NAME_H
#define RANKWISE_COMMON_SIGNAL_NAME_H

#include "common/text.h"

/* "signal 40" for one that has no name. */
struct figure signal_name(int number);

#endif
