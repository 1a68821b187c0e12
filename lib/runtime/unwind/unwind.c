#include "runtime/unwind/unwind.h"

#include "runtime/unwind/recipes.h"

enum step { STEP_LOST, STEP_MADE, STEP_AT_ROOT };
enum { RECENT_MODULES = 8, MOST_SIGNAL_FRAMES = 32, FURTHEST_GUESS = 64 << 10 };

struct cursor {
    const struct walk *walk;
    struct registers registers;
    struct memory_reader reader;
    struct frame frame;                    /* the one that the latest step left */
    struct module *recent[RECENT_MODULES]; /* found during this walk, so still loaded */
    unsigned recent_count, signal_frames;
    bool on_trial; /* checking a guess, and making no more */
    bool rooted;
};

bool (*unwind_interpreted)(const struct walk *walk, bool everything);

static enum step step(struct cursor *cursor);

static struct module *find_module(struct cursor *cursor, uintptr_t address,
                                  enum module_search search)
{
    for (unsigned i = 0; i < RECENT_MODULES && cursor->recent[i]; i++)
        if (range_has(cursor->recent[i]->code, address))
            return cursor->recent[i];
    struct module *module = modules_find(address, search);
    if (module)
        cursor->recent[cursor->recent_count++ % RECENT_MODULES] = module;
    return module;
}

/* Each step must move up the stack, or a damaged one could send the walk in circles. */
static enum step arrive(struct cursor *cursor, uintptr_t sp, bool from_signal)
{
    struct registers *registers = &cursor->registers;
    uintptr_t old_sp = registers->value[REGISTER_SP];
    bool moved = from_signal ? ++cursor->signal_frames <= MOST_SIGNAL_FRAMES
                             : sp > old_sp || (sp == old_sp && registers->interrupted);
    if (!moved || !register_is_known(registers, REGISTER_RETURN))
        return STEP_LOST;
    registers->pc = machine_strip(registers->value[REGISTER_RETURN]);
    registers->known &= ~(1U << REGISTER_RETURN);
    registers->interrupted = from_signal;
    register_set(registers, REGISTER_SP, sp);
    return registers->pc || from_signal ? STEP_MADE : STEP_LOST;
}

static enum step follow_recipe(struct cursor *cursor, const struct recipe *recipe)
{
    struct registers *registers = &cursor->registers;
    uintptr_t cfa = registers->value[recipe->cfa_register] + recipe->cfa_offset, word;
    for (unsigned i = 0; i < KEPT_COUNT; i++) {
        if (!recipe->saved_at[i])
            continue;
        if (!memory_read(&cursor->reader, cfa + recipe->saved_at[i], &word))
            return STEP_LOST;
        register_set(registers, kept_registers[i], word);
    }
    return arrive(cursor, cfa, false);
}

static bool find_cfa(struct cursor *cursor, const struct rules *rules, uintptr_t *cfa)
{
    const struct registers *registers = &cursor->registers;
    if (rules->cfa.kind == RULE_IS_EXPRESSION)
        return cfi_evaluate(cursor->frame.module, rules->cfa, registers, NULL, &cursor->reader,
                            cfa);
    if (rules->cfa.kind != RULE_IN_REGISTER || !register_is_known(registers, rules->cfa.value))
        return false;
    *cfa = registers->value[rules->cfa.value] + rules->cfa_offset;
    return true;
}

static bool recover(struct cursor *cursor, struct rule rule, uintptr_t cfa, uintptr_t *value)
{
    const struct registers *registers = &cursor->registers;
    switch (rule.kind) {
    case RULE_AT_OFFSET:
        return memory_read(&cursor->reader, cfa + rule.value, value);
    case RULE_IS_OFFSET:
        *value = cfa + rule.value;
        return true;
    case RULE_IN_REGISTER:
        if (!register_is_known(registers, rule.value))
            return false;
        *value = registers->value[rule.value];
        return true;
    case RULE_AT_EXPRESSION:
    case RULE_IS_EXPRESSION:
        return cfi_evaluate(cursor->frame.module, rule, registers, &cfa, &cursor->reader, value) &&
               (rule.kind == RULE_IS_EXPRESSION || memory_read(&cursor->reader, *value, value));
    default:
        return false;
    }
}

static enum step follow_row(struct cursor *cursor, const struct cfi_row *row)
{
    struct registers caller = cursor->registers;
    uintptr_t cfa, value;
    if (!find_cfa(cursor, &row->rules, &cfa))
        return STEP_LOST;
    uintptr_t sp = cfa;
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        struct rule rule = row->rules.of[number];
        if (rule.kind == RULE_UNCHANGED)
            continue;
        if (!recover(cursor, rule, cfa, &value))
            caller.known &= ~(1U << number);
        else if (number == REGISTER_SP)
            sp = value;
        else
            register_set(&caller, number, value);
    }
    cursor->registers = caller;
    return arrive(cursor, sp, row->signal_frame);
}

/* Does ADDRESS follow a call? If so, *LEADS is whether that could have made the cursor's frame. */
static bool follows_call(struct cursor *cursor, uintptr_t address, enum module_search search,
                         enum leads *leads)
{
    const struct module *module = find_module(cursor, address - 1, search);
    uintptr_t target, function = cursor->frame.function;
    struct cfi_row called;
    if (!module || !machine_follows_call(module->code, address, &target))
        return false;
    if (!target || !function || target == function)
        *leads = LEADS_LIKELY;
    else if ((module = find_module(cursor, target, SEARCH_KNOWN)) &&
             cfi_find(module, target, &called))
        *leads =
            machine_jumps_to(module->code, (struct range){target, called.function_end}, function);
    else
        *leads = LEADS_PERHAPS;
    return true;
}

/* Stacks are littered with old return addresses, so a guess has to lead somewhere. */
static bool leads_on(const struct cursor *guessed)
{
    enum { TRIAL_STEPS = 4 };
    struct cursor trial = *guessed;
    trial.on_trial = true;
    for (int i = 0; i < TRIAL_STEPS; i++) {
        bool could_tell = register_is_known(&trial.registers, REGISTER_FP);
        enum step result = step(&trial);
        if (result != STEP_MADE)
            return result == STEP_AT_ROOT || (!could_tell && trial.frame.function);
        enum leads leads = LEADS_LIKELY;
        if (!trial.registers.interrupted &&
            !follows_call(&trial, trial.registers.pc, SEARCH_KNOWN, &leads))
            return machine_signal_context(&trial.registers) ||
                   (step(&trial) == STEP_MADE && trial.registers.interrupted);
        if (leads == LEADS_NEVER)
            return false;
    }
    return true;
}

/* Leave the frame as if its return address were in SLOT. ROW is its table, or NULL. */
static enum step leave_by_slot(struct cursor *cursor, const struct cfi_row *row, uintptr_t slot,
                               uintptr_t address)
{
    struct registers *registers = &cursor->registers;
    if (row) {
        register_set(registers, REGISTER_FP, slot - sizeof slot);
        return follow_row(cursor, row);
    }
    if (slot != registers->value[REGISTER_SP])
        registers->known = 0; /* it has used the stack, so it may have used any register */
    register_set(registers, REGISTER_RETURN, address);
    return arrive(cursor, slot + sizeof slot, false);
}

/* Where the return address is, unless the function has grown or realigned its frame. */
static uintptr_t likeliest_slot(const struct cursor *cursor, const struct cfi_row *row)
{
    uintptr_t sp = cursor->registers.value[REGISTER_SP];
    if (!row)
        return sp;
    int32_t lowest = 0;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (row->rules.of[number].kind == RULE_AT_OFFSET && row->rules.of[number].value < lowest)
            lowest = row->rules.of[number].value;
    return sp + machine_locals_size(row->function, cursor->frame.address) +
           (row->rules.of[REGISTER_RETURN].value - (int64_t)lowest);
}

/* Look up the stack for the return address. It serves code with no table, a call through a bad
 * pointer, and a blocked thread, of which the kernel tells us no frame pointer. */
static enum step guess(struct cursor *cursor, const struct cfi_row *row)
{
    if (cursor->on_trial)
        return STEP_LOST;
    if (!row && register_is_known(&cursor->registers, REGISTER_RETURN))
        return arrive(cursor, cursor->registers.value[REGISTER_SP], false);
    uintptr_t first = likeliest_slot(cursor, row), word;
    for (uintptr_t slot = first;
         slot < first + FURTHEST_GUESS && memory_read(&cursor->reader, slot, &word);
         slot += sizeof word) {
        /* The likeliest may have come here by a tail call, or from a module not yet seen. */
        enum module_search search = slot == first ? cursor->walk->search : SEARCH_KNOWN;
        enum leads leads;
        if (!follows_call(cursor, machine_strip(word), search, &leads) ||
            leads < (slot == first ? LEADS_PERHAPS : LEADS_LIKELY))
            continue;
        struct cursor guessed = *cursor;
        if (leave_by_slot(&guessed, row, slot, word) == STEP_MADE && leads_on(&guessed)) {
            *cursor = guessed;
            return STEP_MADE;
        }
    }
    return STEP_LOST;
}

static enum step step_slowly(struct cursor *cursor)
{
    struct frame *frame = &cursor->frame;
    struct cfi_row row;
    bool described = frame->module && cfi_find(frame->module, frame->address, &row);
    const ucontext_t *context =
        described && !row.signal_frame ? NULL : machine_signal_context(&cursor->registers);
    if (context) {
        machine_registers(&cursor->registers, context);
        return ++cursor->signal_frames <= MOST_SIGNAL_FRAMES ? STEP_MADE : STEP_LOST;
    }
    if (!described)
        return guess(cursor, NULL);
    frame->function = row.function;
    recipe_remember(frame->module, frame->address, cursor->registers.interrupted, &row);
    if (row.rules.of[REGISTER_RETURN].kind == RULE_UNDEFINED)
        return STEP_AT_ROOT;
    uintptr_t cfa;
    if (!find_cfa(cursor, &row.rules, &cfa) && !register_is_known(&cursor->registers, REGISTER_FP))
        return guess(cursor, &row);
    return follow_row(cursor, &row);
}

/* Describe the frame that the registers are in, and move them to its caller. */
static enum step step(struct cursor *cursor)
{
    struct frame *frame = &cursor->frame;
    struct recipe recipe;
    frame->address = cursor->registers.pc - !cursor->registers.interrupted;
    frame->function = 0;
    frame->module =
        find_module(cursor, frame->address, cursor->on_trial ? SEARCH_KNOWN : cursor->walk->search);
    if (!frame->module ||
        !recipe_recall(frame->module, frame->address, cursor->registers.interrupted, &recipe) ||
        !(recipe.is_root || register_is_known(&cursor->registers, recipe.cfa_register)))
        return step_slowly(cursor);
    frame->function = frame->module->code.low + recipe.function;
    return recipe.is_root ? STEP_AT_ROOT : follow_recipe(cursor, &recipe);
}

static void walk_up(void *argument)
{
    struct cursor *cursor = argument;
    enum step result;
    do {
        uintptr_t sp = cursor->registers.value[REGISTER_SP];
        result = step(cursor);
        cursor->frame.stack = (struct range){sp, cursor->registers.value[REGISTER_SP]};
    } while (cursor->walk->visit(&cursor->frame, cursor->walk->context) && result == STEP_MADE);
    cursor->rooted = result == STEP_AT_ROOT;
}

bool unwind_native(const struct walk *walk)
{
    struct cursor cursor = {.walk = walk, .reader.trusted = walk->stack};
    if (walk->start) {
        cursor.registers = *walk->start;
    } else {
        ucontext_t here;
        getcontext(&here);
        machine_registers(&cursor.registers, &here);
    }
    memory_guard(walk_up, &cursor);
    return cursor.rooted;
}

bool unwind(const struct walk *walk)
{
    return unwind_interpreted ? unwind_interpreted(walk, false) : unwind_native(walk);
}

bool unwind_everything(const struct walk *walk)
{
    return unwind_interpreted ? unwind_interpreted(walk, true) : unwind_native(walk);
}
