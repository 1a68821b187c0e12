/* machine.h: what differs between x86-64 and aarch64. Signal-safe. */
#ifndef RANKWISE_RUNTIME_UNWIND_MACHINE_H
#define RANKWISE_RUNTIME_UNWIND_MACHINE_H

#include "runtime/unwind/memory.h"

#include <ucontext.h>

#pragma GCC visibility push(hidden)

/* Registers go by their DWARF numbers. KEPT_REGISTERS are those that a callee saves. */
#if defined(__x86_64__)
enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16, REGISTER_COUNT = 17 };
#define KEPT_REGISTERS 3, 6, 12, 13, 14, 15, 16
#elif defined(__aarch64__)
enum { REGISTER_FP = 29, REGISTER_SP = 31, REGISTER_RETURN = 30, REGISTER_COUNT = 32 };
#define KEPT_REGISTERS 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
#else
#error "The runtime unwinds x86-64 and aarch64 only"
#endif

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint32_t known;   /* a bit for each */
    bool interrupted; /* `pc` is the next instruction to run, and no return address */
    uintptr_t pc;
};

static inline bool register_is_known(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && registers->known >> number & 1;
}

static inline void register_set(struct registers *registers, unsigned number, uintptr_t value)
{
    registers->value[number] = value;
    registers->known |= 1U << number;
}

void machine_registers(struct registers *registers, const ucontext_t *context);

/* A saved return address, less the signature that pointer authentication adds. */
static inline uintptr_t machine_strip(uintptr_t address)
{
#if defined(__aarch64__)
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which older cores ignore */
    address = link;
#endif
    return address;
}

/* The context under a signal trampoline that the tables do not describe; NULL in other frames. */
const ucontext_t *machine_signal_context(const struct registers *registers);

/* Does ADDRESS, in CODE, follow a call? *TARGET is what it calls, or 0 if that does not show. */
bool machine_follows_call(struct range code, uintptr_t address, uintptr_t *target);

/* Can a call of CALLED, in CODE, end up in FUNCTION with no frame between them? */
enum leads { LEADS_NEVER, LEADS_PERHAPS, LEADS_LIKELY };
enum leads machine_jumps_to(struct range code, struct range called, uintptr_t function);

/* The bytes that FUNCTION sets aside for its fixed locals, judging by its code up to PC. */
uintptr_t machine_locals_size(uintptr_t function, uintptr_t pc);

enum access { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE, ACCESS_EXECUTE };
enum access machine_fault_access(const ucontext_t *context);

#pragma GCC visibility pop

#endif
