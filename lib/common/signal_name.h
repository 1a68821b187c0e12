/* signal_name.h: "SIGSEGV" for 11. glibc has a call for this only from 2.32. */
#ifndef RANKWISE_COMMON_SIGNAL_NAME_H
#define RANKWISE_COMMON_SIGNAL_NAME_H

#include "common/text.h"

/* "signal 40" for one that has no name. */
struct figure signal_name(int number);
/* The signal whose description TEXT begins with, such as "Segmentation fault"; or 0. */
int signal_described(const char *text);
/* The signal that TEXT begins with the name of, or 0. */
int signal_named(const char *text);
/* It comes from outside, to end a process that has done nothing wrong. */
bool signal_is_sent(int number);

#endif
