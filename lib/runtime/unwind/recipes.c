#include "runtime/unwind/recipes.h"

#include "common/sigsafe/hash.h"
#include "rundir/records/records_stack.h"

enum { SLOTS = 16384, HINTS = 32768, BEING_WRITTEN = 1 };

/* A sample finds the caches cold, so pages are what cost. Slots are filled in turn, which puts a
 * stack's frames side by side. Readers copy a slot, and then check that its key has not changed. */
static struct slot {
    uint64_t key;
    struct recipe recipe;
} slots[SLOTS];
static uint16_t hints[HINTS]; /* by hash: where that key was last put */
static uint32_t filled;

static uint64_t key_of(const struct module *module, uintptr_t address, bool interrupted)
{
    enum { NEIGHBOURS = 256 };
    return code_make(module->number,
                     (address - module->code.low) | (interrupted ? NEIGHBOURS - 1 : 0));
}

static uint16_t *hint_for(uint64_t key)
{
    return &hints[hash_number(0, key) % HINTS];
}

bool recipe_recall(const struct module *module, uintptr_t address, bool interrupted,
                   struct recipe *recipe)
{
    uint64_t key = key_of(module, address, interrupted);
    const struct slot *slot = &slots[__atomic_load_n(hint_for(key), __ATOMIC_RELAXED)];
    if (__atomic_load_n(&slot->key, __ATOMIC_ACQUIRE) != key)
        return false;
    *recipe = slot->recipe;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return __atomic_load_n(&slot->key, __ATOMIC_RELAXED) == key &&
           range_has((struct range){recipe->low, recipe->high}, address - module->code.low);
}

static bool condense(const struct cfi_row *row, uintptr_t base, struct recipe *recipe)
{
    const struct rules *rules = &row->rules;
    *recipe = (struct recipe){.function = (uint32_t)(row->function - base),
                              .low = (uint32_t)(row->code.low - base),
                              .high = (uint32_t)(row->code.high - base),
                              .cfa_offset = (int32_t)rules->cfa_offset,
                              .cfa_register = (uint8_t)rules->cfa.value,
                              .is_root = rules->of[REGISTER_RETURN].kind == RULE_UNDEFINED};
    if (recipe->is_root)
        return true;
    if (row->signal_frame || rules->cfa.kind != RULE_IN_REGISTER ||
        recipe->cfa_offset != rules->cfa_offset || rules->of[REGISTER_SP].kind != RULE_UNCHANGED)
        return false;
    for (unsigned i = 0; i < KEPT_COUNT; i++) {
        struct rule rule = rules->of[kept_registers[i]];
        if (rule.kind == RULE_AT_OFFSET && rule.value && rule.value == (int16_t)rule.value)
            recipe->saved_at[i] = (int16_t)rule.value;
        else if (rule.kind != RULE_UNCHANGED)
            return false;
    }
    return true;
}

void recipe_remember(const struct module *module, uintptr_t address, bool interrupted,
                     const struct cfi_row *row)
{
    struct recipe recipe;
    if (recipe_recall(module, address, interrupted, &recipe) ||
        !condense(row, module->code.low, &recipe))
        return;
    uint64_t key = key_of(module, address, interrupted);
    struct slot *slot = &slots[__atomic_fetch_add(&filled, 1, __ATOMIC_RELAXED) % SLOTS];
    if (__atomic_exchange_n(&slot->key, BEING_WRITTEN, __ATOMIC_ACQUIRE) == BEING_WRITTEN)
        return;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    slot->recipe = recipe;
    __atomic_store_n(&slot->key, key, __ATOMIC_RELEASE);
    __atomic_store_n(hint_for(key), (uint16_t)(slot - slots), __ATOMIC_RELAXED);
}
