/* exports.h: a loaded module's symbols, without the loader. Signal-safe, and calls nothing in libc.
 */
#ifndef RANKWISE_RUNTIME_CORE_EXPORTS_H
#define RANKWISE_RUNTIME_CORE_EXPORTS_H

#include <link.h>

#pragma GCC visibility push(hidden)

/* NULL unless OBJECT itself defines NAME. Of OBJECT, only l_addr and l_ld are read. */
const Elf64_Sym *exports_find(const struct link_map *object, const char *name);

#pragma GCC visibility pop

#endif
