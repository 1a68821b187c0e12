#include "runtime/unwind/machine.h"

#if defined(__aarch64__)

#include <signal.h>

void machine_registers(struct registers *registers, const ucontext_t *context)
{
    for (unsigned number = 0; number < REGISTER_SP; number++)
        registers->value[number] = context->uc_mcontext.regs[number];
    registers->value[REGISTER_SP] = context->uc_mcontext.sp;
    registers->pc = context->uc_mcontext.pc;
    registers->known = UINT32_MAX;
    registers->interrupted = true;
}

const ucontext_t *machine_signal_context(const struct registers *registers)
{
    const uint32_t *code = (const uint32_t *)registers->pc;
    uintptr_t context = registers->value[REGISTER_SP] + sizeof(siginfo_t);
    bool is_trampoline = memory_holds(code, 0xd2801168) &&   /* mov x8, #SYS_rt_sigreturn */
                         memory_holds(code + 1, 0xd4000001); /* svc 0 */
    return is_trampoline && memory_is_readable(context, sizeof(ucontext_t))
               ? (const ucontext_t *)context
               : NULL;
}

bool machine_follows_call(struct range code, uintptr_t address, uintptr_t *target)
{
    *target = 0;
    if (address % 4 || !range_has(code, address - 4))
        return false;
    uint32_t instruction = *(const uint32_t *)(address - 4);
    return instruction >> 26 == 0x25 ||              /* bl */
           (instruction & 0xfefff000) == 0xd63f0000; /* blr and its authenticating forms */
}

enum leads machine_jumps_to(struct range code, struct range called, uintptr_t function)
{
    (void)code, (void)called, (void)function;
    return LEADS_PERHAPS;
}

/* The frame pointer is set below the locals. */
uintptr_t machine_locals_size(uintptr_t function, uintptr_t pc)
{
    (void)function, (void)pc;
    return 0;
}

enum access machine_fault_access(const ucontext_t *context)
{
    enum { SYNDROME = 0x45535201, FETCH_ABORT = 0x20, DATA_ABORT = 0x24, WAS_WRITE = 1 << 6 };
    struct extra {
        uint32_t magic, size;
        uint64_t value;
    };
    const uint8_t *at = context->uc_mcontext.__reserved;
    const uint8_t *end = at + sizeof context->uc_mcontext.__reserved;
    for (const struct extra *extra; at + sizeof *extra <= end; at += extra->size) {
        extra = (const struct extra *)at;
        unsigned class = extra->value >> 26 & 0x3f;
        if (extra->magic == SYNDROME && class == FETCH_ABORT)
            return ACCESS_EXECUTE;
        if (extra->magic == SYNDROME && class == DATA_ABORT)
            return extra->value & WAS_WRITE ? ACCESS_WRITE : ACCESS_READ;
        if (!extra->size)
            break;
    }
    return ACCESS_UNKNOWN;
}

#endif
