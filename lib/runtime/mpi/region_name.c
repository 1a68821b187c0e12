#include "runtime/mpi/region_name.h"

#include "runtime/sigsafe/memory.h"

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

/* Looks for the address as the operand of a `lea` or `mov`, with no call or jump after it. */
bool region_name_is_passed(const void *return_address, uintptr_t address)
{
    enum { WINDOW = 40 };
    const uint8_t *after = return_address;
    if (!memory_is_readable((uintptr_t)after - WINDOW, WINDOW))
        return false;
    const uint8_t *end = library_call_before(after);
    for (; end && end - sizeof(int32_t) >= after - WINDOW; end--) {
        int32_t operand = operand_before(end);
        if ((uintptr_t)end + operand == address || (uint32_t)operand == address)
            return true;
        if (end[-1] == CALL_DIRECT || end[-1] == INDIRECT || end[-1] == JUMP)
            break;
    }
    return false;
}
#else
bool region_name_is_passed(const void *return_address, uintptr_t address)
{
    (void)return_address, (void)address;
    return false;
}
#endif
