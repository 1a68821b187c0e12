#include "../../../support/unit.h"

#include "runtime/unwind/cfi.h"
#include "runtime/unwind/unwind.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct module *find_libc(void)
{
    struct module *libc =
        modules_find((uintptr_t)dlsym(RTLD_NEXT, "gnu_get_libc_version"), SEARCH_FULLY);
    assert_non_null(libc);
    assert_contains(libc->path, "libc");
    return libc;
}

static void compare_row(const struct cfi_row *row, uintptr_t bias, Dwarf_Frame *frame)
{
    Dwarf_Op room[3], *ops;
    Dwarf_Addr low, high;
    size_t count;
    dwarf_frame_info(frame, &low, &high, NULL);
    assert_int_equal(high, row->code.high - bias);
    assert_true(low <= row->code.low - bias); /* libdw's can be from a remembered state */
    assert_int_equal(dwarf_frame_cfa(frame, &ops, &count), 0);
    if (row->rules.cfa.kind == RULE_IN_REGISTER) {
        assert_int_equal(ops[0].atom, DW_OP_bregx);
        assert_int_equal(ops[0].number, row->rules.cfa.value);
        assert_int_equal(ops[0].number2, row->rules.cfa_offset);
    } else {
        assert_int_not_equal(ops[0].atom, DW_OP_bregx);
    }
    for (int number = 0; number < REGISTER_COUNT; number++) {
        assert_int_equal(dwarf_frame_register(frame, number, room, &ops, &count), 0);
        struct rule rule = row->rules.of[number];
        if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst) {
            assert_int_equal(rule.kind, RULE_AT_OFFSET);
            assert_int_equal((int64_t)rule.value, ops[1].number);
        } else {
            assert_false(rule.kind == RULE_AT_OFFSET && rule.value);
        }
    }
}

static void rows_agree_with_libdw_throughout_libc(void **state)
{
    (void)state;
    const struct module *libc = find_libc();
    int fd = open(libc->path, O_RDONLY), described = 0;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    for (uintptr_t address = libc->code.low; address < libc->code.high; address += 37) {
        struct cfi_row row;
        Dwarf_Frame *frame;
        bool found = dwarf_cfi_addrframe(cfi, address - libc->bias, &frame) == 0;
        bool usual = found && dwarf_frame_info(frame, NULL, NULL, NULL) == REGISTER_RETURN;
        assert_int_equal(cfi_find(libc, address, &row), usual);
        if (usual)
            compare_row(&row, libc->bias, frame);
        if (found)
            free(frame);
        described += usual;
    }
    assert_true(described > 10000);
    dwarf_cfi_end(cfi);
    elf_end(elf);
    close(fd);
}

static void damaged_tables_are_read_within_bounds(void **state)
{
    (void)state;
    struct module module = *find_libc();
    size_t size = module.tables.high - (uintptr_t)module.index;
    uint8_t *copy = malloc(size);
    uintptr_t shift = (uintptr_t)copy - (uintptr_t)module.index;
    memcpy(copy, module.index, size);
    module.index = copy;
    module.tables = (struct range){(uintptr_t)copy, (uintptr_t)copy + size};
    module.code = (struct range){module.code.low + shift, module.code.high + shift};
    struct registers registers = {.known = UINT32_MAX};
    uint64_t seed = 1;
    int found = 0;
    for (int turn = 0; turn < 100000; turn++) {
        struct cfi_row row;
        uintptr_t value, cfa = 0;
        if (turn % 8 == 0)
            random_damage(&seed, copy + 12, size - 12);
        uintptr_t address =
            module.code.low + random_below(&seed, module.code.high - module.code.low);
        if (!cfi_find(&module, address, &row))
            continue;
        found++;
        for (int i = 0; i <= REGISTER_COUNT; i++) {
            struct rule rule = i < REGISTER_COUNT ? row.rules.of[i] : row.rules.cfa;
            if (rule.kind >= RULE_AT_EXPRESSION)
                cfi_evaluate(&module, rule, &registers, &cfa, &(struct memory_reader){0}, &value);
        }
    }
    assert_true(found > 1000);
    free(copy);
}

static bool count_frame(const struct frame *frame, void *count)
{
    (void)frame;
    ++*(int *)count;
    return true;
}

static void a_sound_stack_reaches_its_root_with_and_without_the_cache(void **state)
{
    (void)state;
    int counts[2] = {0};
    for (int i = 0; i < 2; i++)
        assert_true(unwind(&(struct walk){NULL, {0}, SEARCH_FULLY, count_frame, &counts[i]}));
    assert_true(counts[0] > 4);
    assert_int_equal(counts[0], counts[1]);
}

static void frames_described_by_expressions_can_be_left(void **state)
{
    (void)state;
    const struct module *libc = find_libc();
    uintptr_t stack[64] = {0}, cfa;
    ucontext_t context;
    struct registers registers;
    getcontext(&context);
    machine_registers(&registers, &context);
    register_set(&registers, REGISTER_SP, (uintptr_t)stack);
    /* The PLT comes first. */
    for (registers.pc = libc->code.low; registers.pc < libc->code.low + 1024; registers.pc++) {
        struct cfi_row row;
        if (!cfi_find(libc, registers.pc, &row) || row.rules.cfa.kind != RULE_IS_EXPRESSION)
            continue;
        assert_true(
            cfi_evaluate(libc, row.rules.cfa, &registers, NULL, &(struct memory_reader){0}, &cfa));
        assert_int_equal(cfa, (uintptr_t)&stack[registers.pc % 16 < 11 ? 1 : 2]);
    }
}

static uintptr_t random_word(uint64_t *seed, struct range stack, struct range code)
{
    switch (random_below(seed, 4)) {
    case 0:
        return stack.low + 8 * random_below(seed, (stack.high - stack.low) / 4);
    case 1:
        return random_below(seed, 4096);
    default:
        return code.low + random_below(seed, code.high - code.low);
    }
}

static void random_stacks_end_without_a_fault(void **state)
{
    (void)state;
    size_t size = getpagesize(), moat = 1 << 24;
    char *area = mmap(NULL, 2 * moat, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t *words = (uintptr_t *)(area + moat);
    struct range stack = {(uintptr_t)words, (uintptr_t)words + size}, code = find_libc()->code;
    mprotect(words, size, PROT_READ | PROT_WRITE);
    uint64_t seed = 2;
    int frames = 0;
    for (int turn = 0; turn < 3000; turn++) {
        for (size_t i = 0; i < 512; i++)
            words[i] = random_word(&seed, stack, code);
        struct registers start = {.pc = random_word(&seed, stack, code), .interrupted = turn & 1};
        for (unsigned number = 0; turn & 2 && number < REGISTER_COUNT; number++)
            register_set(&start, number, random_word(&seed, stack, code));
        register_set(&start, REGISTER_SP, stack.low + 8 * random_below(&seed, 600));
        unwind(&(struct walk){&start, {0}, SEARCH_KNOWN, count_frame, &frames});
    }
    assert_true(frames > 4000);
    munmap(area, 2 * moat);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_agree_with_libdw_throughout_libc),
        cmocka_unit_test(damaged_tables_are_read_within_bounds),
        cmocka_unit_test(a_sound_stack_reaches_its_root_with_and_without_the_cache),
        cmocka_unit_test(frames_described_by_expressions_can_be_left),
        cmocka_unit_test(random_stacks_end_without_a_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
