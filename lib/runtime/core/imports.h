/* imports.h: sending a loaded module's calls to other functions. */
#ifndef RANKWISE_RUNTIME_CORE_IMPORTS_H
#define RANKWISE_RUNTIME_CORE_IMPORTS_H

#include <link.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Returns the function that is to stand for NAME, or NULL to leave it alone. */
typedef void *import_chooser(const char *name, const ElfW(Sym) * symbol);

void imports_redirect(const struct dl_phdr_info *module, import_chooser *choose);
/* The same, but it may pass over what the module defines itself, which is most of a C++ library. */
void imports_redirect_foreign(const struct dl_phdr_info *module, import_chooser *choose);
bool imports_module_defines(const struct dl_phdr_info *module, const char *name);

/* Stop exporting the functions that IS_UNWANTED picks. A program that tests whether one exists, by
 * a weak reference or by dlsym, then gets the answer that it would get without us. */
void imports_withdraw(bool (*is_unwanted)(const char *name));

#pragma GCC visibility pop

#endif
