#include "runtime/mpi/region_name.h"

#include "runtime/unwind/memory.h"

#include <string.h>

bool region_name_read(char name[REGION_NAME_SIZE], uintptr_t address, size_t limit)
{
    enum { SMALLEST_PAGE = 4096, DELETE = 0x7f };
    const unsigned char *text = (const unsigned char *)address;
    size_t length = 0;
    for (; length < limit && length < REGION_NAME_SIZE - 1; length++) {
        bool new_page = length == 0 || (address + length) % SMALLEST_PAGE == 0;
        if (new_page && !memory_is_readable(address + length, 1))
            return false;
        if (!text[length])
            break;
        if (text[length] < ' ' || text[length] == DELETE)
            return false;
        name[length] = (char)text[length];
    }
    while (length && name[length - 1] == ' ')
        length--;
    name[length] = '\0';
    return length;
}

#ifdef __x86_64__
enum {
    CALL_DIRECT = 0xe8,
    JUMP = 0xe9,
    INDIRECT = 0xff,
    RELATIVE_CALL = 0x15,
    RELATIVE_JUMP = 0x25
};

static int32_t operand_before(const uint8_t *end)
{
    int32_t operand;
    memcpy(&operand, end - sizeof operand, sizeof operand);
    return operand;
}

static bool is_plt_stub(const uint8_t *code)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, bnd = 0xf2;
    if (!memory_is_readable((uintptr_t)code, sizeof endbr64 + 3))
        return false;
    code += memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    code += *code == bnd;
    return code[0] == INDIRECT && code[1] == RELATIVE_JUMP;
}

/* The call into a library that ends at AFTER. NULL for a call to one of the program's own
 * functions, whose arguments are not ours even if it went on to jump here. */
static const uint8_t *library_call_before(const uint8_t *after)
{
    if (after[-6] == INDIRECT && after[-5] == RELATIVE_CALL)
        return after - 6;
    return after[-5] == CALL_DIRECT && is_plt_stub(after + operand_before(after)) ? after - 5
                                                                                  : NULL;
}

/* The length of the `mov` or `lea` at CODE if it sets %rsi, leaving out most operands; else 0. */
static int sets_second_argument(const uint8_t *code, uintptr_t address)
{
    enum {
        STORE = 0x89,
        LOAD = 0x8b,
        LOAD_ADDRESS = 0x8d,
        LOAD_CONSTANT = 0xbe,
        RIP_TO_RSI = 0x35
    };
    if (code[0] == LOAD_CONSTANT && (uint32_t)operand_before(code + 5) == address)
        return 5;
    if ((code[0] & 0xfb) == 0x48 && code[1] == STORE && (code[2] & 0xc7) == 0xc6)
        return 3;
    if ((code[0] & 0xfc) == 0x48 && (code[1] == LOAD || code[1] == LOAD_ADDRESS) &&
        (code[2] & 0x38) == 0x30)
        return code[2] == RIP_TO_RSI ? 7 : 3;
    return 0;
}

/* What comes before a call, a jump or a return does not prepare the next call. */
static bool may_leave(const uint8_t *code)
{
    enum { SHORT_JUMP = 0xeb, RETURN = 0xc3 };
    if (*code == CALL_DIRECT || *code == JUMP)
        return code[4] == 0x00 || code[4] == 0xff;
    return *code == SHORT_JUMP || *code == RETURN ||
           (*code == INDIRECT && (code[1] & 0x38) == 0x10);
}

/* Instructions cannot be read backwards, so each byte is tried as the start of one. */
bool region_name_is_passed(const void *return_address, uintptr_t address)
{
    enum { WINDOW = 32 };
    const uint8_t *code = (const uint8_t *)return_address - WINDOW;
    if (!memory_is_readable((uintptr_t)code, WINDOW))
        return false;
    bool passed = false;
    for (const uint8_t *call = library_call_before(return_address); call && code < call;) {
        int length = sets_second_argument(code, address);
        passed = length || (passed && !may_leave(code));
        code += length ? length : 1;
    }
    return passed;
}
#else
bool region_name_is_passed(const void *return_address, uintptr_t address)
{
    (void)return_address, (void)address;
    return false;
}
#endif
