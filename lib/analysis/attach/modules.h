/* modules.h: how libdw is to find a running process's files. */
#ifndef RANKWISE_ANALYSIS_ATTACH_MODULES_H
#define RANKWISE_ANALYSIS_ATTACH_MODULES_H

#include <elfutils/libdwfl.h>

extern const Dwfl_Callbacks modules_of_process;

#endif
