/* cfi.h: a module's .eh_frame, which says where each instruction has its caller's registers.
 * Signal-safe. Damaged tables give false, and nothing outside their segment is read. */
#ifndef RANKWISE_RUNTIME_UNWIND_CFI_H
#define RANKWISE_RUNTIME_UNWIND_CFI_H

#include "runtime/unwind/machine.h"
#include "runtime/unwind/modules.h"

#pragma GCC visibility push(hidden)

/* Offsets are from the CFA, which is the caller's stack pointer. */
enum rule_kind {
    RULE_UNCHANGED,
    RULE_UNDEFINED,
    RULE_AT_OFFSET,
    RULE_IS_OFFSET,
    RULE_IN_REGISTER,
    RULE_AT_EXPRESSION, /* `value` is where that is, from the module's index */
    RULE_IS_EXPRESSION,
};

struct rule {
    enum rule_kind kind;
    int32_t value;
};

struct rules {
    struct rule cfa; /* in a register, plus cfa_offset; or is an expression */
    int64_t cfa_offset;
    struct rule of[REGISTER_COUNT];
};

struct cfi_row {
    uintptr_t function, function_end;
    struct range code; /* the instructions that it holds for */
    bool signal_frame;
    struct rules rules;
};

bool cfi_find(const struct module *module, uintptr_t address, struct cfi_row *row);

/* The value of RULE's expression. CFA is its starting value, or NULL for the CFA's own rule. */
bool cfi_evaluate(const struct module *module, struct rule rule, const struct registers *registers,
                  const uintptr_t *cfa, struct memory_reader *reader, uintptr_t *result);

#pragma GCC visibility pop

#endif
