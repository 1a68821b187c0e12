/* region_name.h: MPI_Pcontrol's second argument. MPI_Pcontrol(1) has none, and nothing says so: in
 * its place is whatever the register last held. */
#ifndef RANKWISE_RUNTIME_MPI_REGION_NAME_H
#define RANKWISE_RUNTIME_MPI_REGION_NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum { REGION_NAME_SIZE = 128 };

/* Copy at most LIMIT bytes of text from ADDRESS, less blanks at its end. False if it is no text. */
bool region_name_read(char name[REGION_NAME_SIZE], uintptr_t address, size_t limit);

/* Does the code before RETURN_ADDRESS plainly pass a second argument, which was ADDRESS? */
bool region_name_is_passed(const void *return_address, uintptr_t address);

#pragma GCC visibility pop

#endif
