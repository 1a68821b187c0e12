/* DWARF's stack machine, as far as unwind tables use it: in PLTs, realigned and signal frames. */
#include "runtime/unwind/cfi.h"

#include "runtime/unwind/dwarf_bytes.h"

enum operation {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, /* then signed, and so on for 2, 4 and 8 bytes */
    OP_CONSTU = 0x10,
    OP_CONSTS,
    OP_DUP,
    OP_DROP,
    OP_OVER,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS,
    OP_PLUS_UCONST,
    OP_SHL,
    OP_SHR,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_REG0 = 0x50,
    OP_BREG0 = 0x70,
    OP_REGX = 0x90,
};

enum { DEEPEST = 16 };

struct evaluator {
    struct bytes program;
    uintptr_t stack[DEEPEST];
    unsigned depth;
};

static void push(struct evaluator *state, uintptr_t value)
{
    if (state->depth < DEEPEST)
        state->stack[state->depth++] = value;
    else
        state->program.bad = true;
}

static uintptr_t pop(struct evaluator *state)
{
    state->program.bad |= state->depth == 0;
    return state->depth ? state->stack[--state->depth] : 0;
}

static uintptr_t combine(struct evaluator *state, unsigned operation)
{
    uintptr_t right = pop(state), left = pop(state);
    switch (operation) {
    case OP_OVER:
        push(state, left);
        push(state, right);
        return left;
    case OP_AND:
        return left & right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_OR:
        return left | right;
    case OP_PLUS:
        return left + right;
    case OP_SHL:
        return left << (right & 63);
    case OP_SHR:
        return left >> (right & 63);
    case OP_GE:
        return (intptr_t)left >= (intptr_t)right;
    default:
        state->program.bad = true;
        return 0;
    }
}

/* The value that OPERATION leaves on top. */
static uintptr_t perform(struct evaluator *state, unsigned operation,
                         const struct registers *registers, struct memory_reader *reader)
{
    struct bytes *program = &state->program;
    uintptr_t value = 0;
    switch (operation) {
    case OP_CONST1U ... OP_CONSTU - 1: {
        unsigned size = 1U << (operation - OP_CONST1U) / 2;
        return operation % 2 ? (uint64_t)bytes_signed(program, size)
                             : bytes_unsigned(program, size);
    }
    case OP_CONSTU:
    case OP_CONSTS:
        return bytes_leb(program, operation == OP_CONSTS);
    case OP_LIT0 ... OP_REG0 - 1:
        return operation - OP_LIT0;
    case OP_BREG0 ... OP_REGX - 1:
        if (register_is_known(registers, operation - OP_BREG0))
            return registers->value[operation - OP_BREG0] + bytes_sleb(program);
        /* On x86-64 the return address's number is also the program counter's, as in a PLT. */
        program->bad |= operation - OP_BREG0 != REGISTER_RETURN;
        return registers->pc + bytes_sleb(program);
    case OP_DEREF:
        if (!memory_read(reader, pop(state), &value))
            program->bad = true;
        return value;
    case OP_DUP:
        push(state, value = pop(state));
        return value;
    case OP_DROP:
        pop(state);
        return pop(state);
    case OP_PLUS_UCONST:
        value = pop(state);
        return value + bytes_uleb(program);
    default:
        return combine(state, operation);
    }
}

bool cfi_evaluate(const struct module *module, struct rule rule, const struct registers *registers,
                  const uintptr_t *cfa, struct memory_reader *reader, uintptr_t *result)
{
    /* cfi_find has checked that all of it lies within the tables. */
    struct evaluator state = {
        .program = {module->index + rule.value, (const uint8_t *)module->tables.high, false}};
    uint64_t size = bytes_uleb(&state.program);
    state.program.end = state.program.at + size;
    if (cfa)
        push(&state, *cfa);
    while (state.program.at < state.program.end && !state.program.bad)
        push(&state, perform(&state, *state.program.at++, registers, reader));
    *result = pop(&state);
    return !state.program.bad;
}
