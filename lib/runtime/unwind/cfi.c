#include "runtime/unwind/cfi.h"

#include "runtime/unwind/dwarf_bytes.h"

/* How a pointer is written: a form in the low half of the byte, and a base in the high half. */
enum {
    FORM_NATIVE = 0x0,
    FORM_LEB = 0x1,
    FORM_4 = 0x3,
    FORM_SIGNED = 0x8,
    FORM_MASK = 0xf,
    FROM_HERE = 0x10,
    FROM_INDEX = 0x30,
};

enum operation {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_ARGS_SIZE,
    /* These hold their first operand in the low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

/* What several functions' entries share: DWARF's CIE. */
struct common {
    uint64_t code_step, data_step;
    uint8_t pointer_encoding;
    bool has_extras, signal_frame;
    struct bytes program;
};

static uintptr_t read_pointer(struct bytes *bytes, uint8_t encoding)
{
    uintptr_t base = (encoding & 0x70) == FROM_HERE ? (uintptr_t)bytes->at : 0;
    unsigned form = encoding & 7, size = form == FORM_NATIVE || form > 4 ? 8 : 1U << (form - 1);
    if (form == FORM_LEB)
        return base + bytes_leb(bytes, encoding & FORM_SIGNED);
    return base + (encoding & FORM_SIGNED ? (uint64_t)bytes_signed(bytes, size)
                                          : bytes_unsigned(bytes, size));
}

static struct bytes bytes_from(const struct module *module, uintptr_t address)
{
    const uint8_t *end = (const uint8_t *)module->tables.high;
    bool inside = range_has(module->tables, address);
    return (struct bytes){inside ? (const uint8_t *)address : end, end, !inside};
}

static struct bytes open_entry(const struct module *module, uintptr_t address)
{
    struct bytes bytes = bytes_from(module, address);
    uint64_t size = bytes_unsigned(&bytes, 4);
    const uint8_t *body = bytes.at;
    bytes_skip(&bytes, size);
    return (struct bytes){body, bytes.at, bytes.bad};
}

/* The entry of the last function that starts at or before ADDRESS, or 0. */
static uintptr_t search_index(const struct module *module, uintptr_t address)
{
    uintptr_t base = (uintptr_t)module->index;
    struct bytes bytes = bytes_from(module, base);
    uint32_t head = bytes_unsigned(&bytes, 4);
    read_pointer(&bytes, head >> 8);
    uint32_t count = read_pointer(&bytes, head >> 16);
    const struct {
        int32_t function, entry;
    } *table = (const void *)bytes.at;
    bytes_skip(&bytes, count * sizeof *table);
    if (bytes.bad || !count || head >> 24 != (FROM_INDEX | FORM_SIGNED | FORM_4) ||
        (uintptr_t)table % 4)
        return 0;
    for (uint32_t half; (half = count / 2); count -= half)
        table += base + table[half].function <= address ? half : 0;
    return base + table->entry;
}

static bool read_common(const struct module *module, uintptr_t address, struct common *common)
{
    struct bytes bytes = open_entry(module, address);
    bytes_skip(&bytes, 4);
    bool first_version = bytes_unsigned(&bytes, 1) == 1;
    const uint8_t *letter = bytes.at;
    while (bytes_unsigned(&bytes, 1))
        continue;
    *common = (struct common){.code_step = bytes_uleb(&bytes)};
    common->data_step = bytes_sleb(&bytes);
    uint64_t return_column = first_version ? bytes_unsigned(&bytes, 1) : bytes_uleb(&bytes);
    if (bytes.bad || return_column != REGISTER_RETURN)
        return false;
    common->has_extras = *letter == 'z';
    uint64_t extras_size = common->has_extras ? bytes_uleb(&bytes) : 0;
    for (struct bytes extras = bytes; *letter; letter++) {
        if (*letter == 'R')
            common->pointer_encoding = bytes_unsigned(&extras, 1);
        else if (*letter == 'L')
            bytes_skip(&extras, 1);
        else if (*letter == 'P')
            read_pointer(&extras, bytes_unsigned(&extras, 1));
        else if (*letter == 'S')
            common->signal_frame = true;
    }
    bytes_skip(&bytes, extras_size);
    common->program = bytes;
    return !bytes.bad;
}

enum { REMEMBERED = 4 };

struct interpreter {
    const struct module *module;
    const struct common *common;
    struct bytes program;
    uintptr_t location, last_location;
    struct rules *rules, initial, remembered[REMEMBERED];
    unsigned depth;
};

/* Vector registers have rules too, which no unwinding needs. */
static void set_rule(struct interpreter *state, uint64_t number, enum rule_kind kind,
                     uint64_t value)
{
    if (number < REGISTER_COUNT)
        state->rules->of[number] = (struct rule){kind, (int32_t)value};
}

static int32_t pass_expression(struct interpreter *state)
{
    int32_t place = (int32_t)(state->program.at - state->module->index);
    bytes_skip(&state->program, bytes_uleb(&state->program));
    return place;
}

static uint64_t read_scaled(struct interpreter *state, bool is_signed)
{
    return bytes_leb(&state->program, is_signed) * state->common->data_step;
}

static bool change_register(struct interpreter *state, unsigned operation, uint64_t number)
{
    switch (operation) {
    case CFA_OFFSET:
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_rule(state, number, RULE_AT_OFFSET,
                 read_scaled(state, operation == CFA_OFFSET_EXTENDED_SF));
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_rule(state, number, RULE_IS_OFFSET, read_scaled(state, operation == CFA_VAL_OFFSET_SF));
        return true;
    case CFA_RESTORE:
    case CFA_RESTORE_EXTENDED:
        if (number < REGISTER_COUNT)
            state->rules->of[number] = state->initial.of[number];
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_rule(state, number, operation == CFA_UNDEFINED ? RULE_UNDEFINED : RULE_UNCHANGED, 0);
        return true;
    case CFA_REGISTER:
        set_rule(state, number, RULE_IN_REGISTER, bytes_uleb(&state->program));
        return true;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        set_rule(state, number,
                 operation == CFA_EXPRESSION ? RULE_AT_EXPRESSION : RULE_IS_EXPRESSION,
                 pass_expression(state));
        return true;
    default:
        return false;
    }
}

static void change_cfa(struct interpreter *state, unsigned operation)
{
    struct rules *rules = state->rules;
    if (operation == CFA_DEF_CFA_EXPRESSION)
        rules->cfa = (struct rule){RULE_IS_EXPRESSION, pass_expression(state)};
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_SF ||
        operation == CFA_DEF_CFA_REGISTER)
        rules->cfa = (struct rule){RULE_IN_REGISTER, (int32_t)bytes_uleb(&state->program)};
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_OFFSET)
        rules->cfa_offset = (int64_t)bytes_uleb(&state->program);
    if (operation == CFA_DEF_CFA_SF || operation == CFA_DEF_CFA_OFFSET_SF)
        rules->cfa_offset = (int64_t)read_scaled(state, true);
}

static bool perform(struct interpreter *state, unsigned byte)
{
    struct bytes *program = &state->program;
    unsigned operation = byte < CFA_ADVANCE_LOC ? byte : byte & 0xc0, packed = byte & 0x3f;
    switch (operation) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE: /* every return address is stripped */
        return true;
    case CFA_ARGS_SIZE:
        bytes_uleb(program);
        return true;
    case CFA_SET_LOC:
        state->location = read_pointer(program, state->common->pointer_encoding);
        return true;
    case CFA_ADVANCE_LOC:
        state->location += packed * state->common->code_step;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        state->location += bytes_unsigned(program, 1U << (operation - CFA_ADVANCE_LOC1)) *
                           state->common->code_step;
        return true;
    case CFA_REMEMBER_STATE:
        if (state->depth == REMEMBERED)
            return false;
        state->remembered[state->depth++] = *state->rules;
        return true;
    case CFA_RESTORE_STATE:
        if (state->depth == 0)
            return false;
        *state->rules = state->remembered[--state->depth];
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
    case CFA_DEF_CFA_EXPRESSION:
        change_cfa(state, operation);
        return true;
    default:
        return change_register(state, operation, byte < CFA_OFFSET ? bytes_uleb(program) : packed);
    }
}

static bool run_until(struct interpreter *state, struct bytes program, uintptr_t address)
{
    for (state->program = program; state->program.at < program.end && state->location <= address;) {
        state->last_location = state->location;
        if (!perform(state, *state->program.at++))
            return false;
    }
    return !state->program.bad;
}

bool cfi_find(const struct module *module, uintptr_t address, struct cfi_row *row)
{
    struct common common;
    uintptr_t found = module->index ? search_index(module, address) : 0;
    if (!found)
        return false;
    struct bytes entry = open_entry(module, found);
    uintptr_t here = (uintptr_t)entry.at;
    if (!read_common(module, here - bytes_unsigned(&entry, 4), &common))
        return false;
    uintptr_t function = read_pointer(&entry, common.pointer_encoding);
    uintptr_t size = read_pointer(&entry, common.pointer_encoding & FORM_MASK);
    if (common.has_extras)
        bytes_skip(&entry, bytes_uleb(&entry));
    if (entry.bad || address - function >= size || !range_has(module->code, function))
        return false;

    *row = (struct cfi_row){
        .function = function, .function_end = function + size, .signal_frame = common.signal_frame};
    struct interpreter state; /* `remembered` is large, and is written before it is read */
    state.module = module;
    state.common = &common;
    state.location = state.last_location = function;
    state.rules = &row->rules;
    state.initial = row->rules;
    state.depth = 0;
    if (!run_until(&state, common.program, address))
        return false;
    state.initial = row->rules;
    bool sound = run_until(&state, entry, address);
    row->code = state.location > address ? (struct range){state.last_location, state.location}
                                         : (struct range){state.location, function + size};
    return sound;
}
