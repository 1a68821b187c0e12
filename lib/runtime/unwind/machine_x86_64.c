#include "runtime/unwind/machine.h"

#if defined(__x86_64__)

#include <string.h>

void machine_registers(struct registers *registers, const ucontext_t *context)
{
    static const uint8_t slots[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers->value[number] = context->uc_mcontext.gregs[slots[number]];
    registers->pc = registers->value[REGISTER_RETURN];
    registers->known = (1U << REGISTER_RETURN) - 1; /* the return address is on the stack */
    registers->interrupted = true;
}

/* glibc's trampoline has a table. */
const ucontext_t *machine_signal_context(const struct registers *registers)
{
    (void)registers;
    return NULL;
}

static int32_t int32_at(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* The length of the `call *OPERAND` at BYTES, or 0. */
static unsigned indirect_call_length(const uint8_t *bytes)
{
    unsigned mode = bytes[1] >> 6, base = bytes[1] & 7;
    if (bytes[0] != 0xff || (bytes[1] >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool indexed = base == 4, absolute = mode == 0 && (indexed ? bytes[2] & 7 : base) == 5;
    return 2 + indexed + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

/* Where the `call *SLOT(%rip)` or `jmp *SLOT(%rip)` at BYTES goes, or 0. */
static uintptr_t slot_target(const uint8_t *bytes)
{
    uintptr_t slot = (uintptr_t)bytes + 6 + int32_at(bytes + 2), target;
    return memory_read(&(struct memory_reader){0}, slot, &target) ? target : 0;
}

/* A PLT entry is `jmp *SLOT(%rip)`, perhaps after endbr64 and with a bnd prefix. */
static uintptr_t past_stub(uintptr_t function)
{
    const uint8_t *bytes = (const uint8_t *)function;
    bytes += memcmp(bytes, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    bytes += *bytes == 0xf2;
    return bytes[0] == 0xff && bytes[1] == 0x25 ? slot_target(bytes) : function;
}

bool machine_follows_call(struct range code, uintptr_t address, uintptr_t *target)
{
    enum { LONGEST = 8 };
    struct range inner = {code.low + LONGEST, code.high - LONGEST};
    const uint8_t *end = (const uint8_t *)address;
    if (!range_has(inner, address))
        return false;
    uintptr_t direct = address + int32_at(end - 4);
    bool is_direct = end[-5] == 0xe8 && range_has(inner, direct);
    bool by_slot = end[-6] == 0xff && end[-5] == 0x15;
    *target = is_direct ? past_stub(direct) : by_slot ? slot_target(end - 6) : 0;
    if (is_direct)
        return true;
    for (unsigned length = 2; length < LONGEST; length++)
        if (indirect_call_length(end - length) == length)
            return true;
    return false;
}

/* Instructions are not decoded, so any bytes that read as a jump count as one. */
enum leads machine_jumps_to(struct range code, struct range called, uintptr_t function)
{
    enum { LONGEST_LOOK = 4096, LONGEST_JUMP = 6 };
    if (called.high - called.low > LONGEST_LOOK || called.high + LONGEST_JUMP > code.high)
        return LEADS_PERHAPS;
    enum leads leads = LEADS_NEVER;
    for (uintptr_t at = called.low; at + 2 <= called.high; at++) {
        const uint8_t *bytes = (const uint8_t *)at;
        uintptr_t target = at;
        if (bytes[0] == 0xe9)
            target += 5 + int32_at(bytes + 1);
        else if (bytes[0] == 0x0f && bytes[1] >> 4 == 8) /* on a condition, as to a cold part */
            target += 6 + int32_at(bytes + 2);
        else if (bytes[0] == 0xeb)
            target += 2 + (int8_t)bytes[1];
        if (target == function)
            return LEADS_LIKELY;
        bool is_indirect = bytes[0] == 0xff && (bytes[1] >> 3 & 7) == 4;
        if (is_indirect || (range_has(code, target) && !range_has(called, target)))
            leads = LEADS_PERHAPS;
    }
    return leads;
}

uintptr_t machine_locals_size(uintptr_t function, uintptr_t pc)
{
    enum { LONGEST_PROLOGUE = 96 };
    for (uintptr_t at = function; at + 7 <= pc && at < function + LONGEST_PROLOGUE; at++) {
        const uint8_t *bytes = (const uint8_t *)at;
        if (memcmp(bytes, "\x48\x83\xec", 3) == 0) /* sub $BYTE, %rsp */
            return bytes[3];
        if (memcmp(bytes, "\x48\x81\xec", 3) == 0) /* sub $WORD, %rsp */
            return (uint32_t)int32_at(bytes + 3);
        if (memcmp(bytes, "\x48\x83\xc4\x80", 4) == 0) /* add $-128, %rsp */
            return 128;
    }
    return 0;
}

enum access machine_fault_access(const ucontext_t *context)
{
    enum { PAGE_FAULT = 14, WAS_WRITE = 1 << 1, WAS_FETCH = 1 << 4 };
    greg_t error = context->uc_mcontext.gregs[REG_ERR];
    if (context->uc_mcontext.gregs[REG_TRAPNO] != PAGE_FAULT)
        return ACCESS_UNKNOWN;
    return error & WAS_FETCH ? ACCESS_EXECUTE : error & WAS_WRITE ? ACCESS_WRITE : ACCESS_READ;
}

#endif
