/* recipes.h: the common sort of cfi_row in a small form, cached for all threads. Signal-safe. */
#ifndef RANKWISE_RUNTIME_UNWIND_RECIPES_H
#define RANKWISE_RUNTIME_UNWIND_RECIPES_H

#include "runtime/unwind/cfi.h"

#pragma GCC visibility push(hidden)

static const uint8_t kept_registers[] = {KEPT_REGISTERS};
enum { KEPT_COUNT = sizeof kept_registers };

struct recipe {
    uint32_t function, low, high; /* its start, and the row's code, from that of the module */
    int32_t cfa_offset;
    uint8_t cfa_register;
    bool is_root;
    int16_t saved_at[KEPT_COUNT]; /* from the CFA; 0 for a register that is unchanged */
};

/* Return addresses recur. An INTERRUPTED one seldom does, so it shares with its neighbours. */
bool recipe_recall(const struct module *module, uintptr_t address, bool interrupted,
                   struct recipe *recipe);
/* Does nothing if ROW has no such form. */
void recipe_remember(const struct module *module, uintptr_t address, bool interrupted,
                     const struct cfi_row *row);

#pragma GCC visibility pop

#endif
