#include "runtime/unwind/modules.h"

#include "common/sigsafe/clock.h"
#include "runtime/core/recorder.h"
#include "runtime/unwind/proc.h"

#include <errno.h>
#include <link.h>
#include <string.h>

enum { MODULES = 4096, STORE_BYTES = 1 << 20, BUILD_ID_BYTES = 32 };

/* Nothing is removed, so readers need no lock. A file loaded again at its old place is found again.
 * The ranges are searched, and so stand apart; an empty one belongs to an unfinished module. */
static struct range ranges[MODULES];
static struct module modules[MODULES];
static uint32_t module_count;
static char store[STORE_BYTES];
static size_t store_used;

void (*modules_on_new)(struct module *module);

static const void *keep(const void *bytes, size_t size)
{
    size_t offset = __atomic_fetch_add(&store_used, size, __ATOMIC_RELAXED);
    return offset + size <= sizeof store ? memcpy(store + offset, bytes, size) : NULL;
}

static void find_build_id(struct module *module, const Elf64_Phdr *segment)
{
    uintptr_t at = module->bias + segment->p_vaddr, end = at + segment->p_filesz;
    uintptr_t round = segment->p_align == 8 ? 7 : 3;
    if (!memory_is_readable(at, end - at))
        return;
    while (at + sizeof(Elf64_Nhdr) <= end) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
        uintptr_t body = (at + sizeof *note + note->n_namesz + round) & ~round;
        at = (body + note->n_descsz + round) & ~round;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && at <= end &&
            note->n_descsz >= 4 && note->n_descsz <= BUILD_ID_BYTES &&
            memcmp(note + 1, "GNU", 4) == 0) {
            module->build_id = (const uint8_t *)body;
            module->build_id_size = note->n_descsz;
        }
    }
}

static void read_segments(struct module *module, const Elf64_Phdr *first, const Elf64_Phdr *end)
{
    for (const Elf64_Phdr *segment = first; segment < end; segment++) {
        if (segment->p_type == PT_NOTE)
            find_build_id(module, segment);
        if (segment->p_type == PT_DYNAMIC)
            module->dynamic = module->bias + segment->p_vaddr;
        if (segment->p_type != PT_GNU_EH_FRAME)
            continue;
        uintptr_t index = module->bias + segment->p_vaddr;
        uintptr_t last_word = (index + segment->p_memsz - 4) & ~(uintptr_t)3;
        if (memory_is_readable(last_word, 4)) {
            module->index = (const uint8_t *)index;
            module->marker = (const uint32_t *)last_word;
        }
    }
    if (module->build_id)
        module->marker = (const uint32_t *)module->build_id;
    for (const Elf64_Phdr *segment = first; segment < end; segment++) {
        uintptr_t low = module->bias + segment->p_vaddr;
        struct range loaded = {low, low + segment->p_memsz};
        if (segment->p_type == PT_LOAD && range_has(loaded, (uintptr_t)module->index))
            module->tables = loaded;
    }
}

static bool read_header(struct module *module, uintptr_t address)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)address;
    if (!memory_is_readable(address, sizeof *header) || memcmp(header, ELFMAG, SELFMAG) != 0)
        return false;
    const Elf64_Phdr *first = (const Elf64_Phdr *)(address + header->e_phoff);
    const Elf64_Phdr *end = first + header->e_phnum, *loaded = first;
    if (!memory_is_readable((uintptr_t)first, header->e_phnum * sizeof *first))
        return false;
    while (loaded < end && loaded->p_type != PT_LOAD)
        loaded++;
    if (loaded == end)
        return false;
    module->bias = address - (loaded->p_vaddr - loaded->p_offset);
    module->marker = (const uint32_t *)&header->e_shoff;
    read_segments(module, first, end);
    module->mark = *module->marker;
    return true;
}

static struct module *add(const struct code_mapping *mapping)
{
    struct module module = {.code = mapping->code};
    if (module_count >= MODULES || !read_header(&module, mapping->header))
        return NULL;
    if (module.build_id)
        module.build_id = keep(module.build_id, module.build_id_size);
    module.path = keep(mapping->path, strlen(mapping->path) + 1);
    uint32_t slot = __atomic_fetch_add(&module_count, 1, __ATOMIC_RELAXED);
    if (!module.path || slot >= MODULES)
        return NULL;
    module.number = slot + 1;
    modules[slot] = module;
    ranges[slot].low = module.code.low;
    __atomic_store_n(&ranges[slot].high, module.code.high, __ATOMIC_RELEASE);
    return &modules[slot];
}

static struct module *find_known(uintptr_t address)
{
    uint32_t count = __atomic_load_n(&module_count, __ATOMIC_RELAXED);
    for (uint32_t slot = count < MODULES ? count : MODULES; slot--;)
        if (address < __atomic_load_n(&ranges[slot].high, __ATOMIC_ACQUIRE) &&
            address >= ranges[slot].low &&
            (modules[slot].permanent || memory_holds(modules[slot].marker, modules[slot].mark)))
            return &modules[slot];
    return NULL;
}

static bool add_any(const struct code_mapping *mapping, void *unused)
{
    (void)unused;
    add(mapping);
    return true;
}

/* The loader's list has what came with the program first, and the loader itself is among that. */
static void survey(void *unused)
{
    proc_visit_code(add_any, unused);
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        for (uint32_t slot = 0; slot < module_count && slot < MODULES; slot++)
            modules[slot].permanent |= modules[slot].bias == object->l_addr;
        if (object->l_addr == _r_debug.r_ldbase)
            break;
    }
}

void modules_survey(void)
{
    memory_guard(survey, NULL);
}

struct wanted {
    uintptr_t address;
    struct module *found;
};

/* Other modules are left alone: no code is running in them, so they may be on their way out. */
static bool add_wanted(const struct code_mapping *mapping, void *context)
{
    struct wanted *wanted = context;
    if (range_has(mapping->code, wanted->address))
        wanted->found = add(mapping);
    return mapping->code.high <= wanted->address;
}

struct module *modules_find(uintptr_t address, enum module_search search)
{
    /* Generated code is in no module, and reading /proc at each sample of it would be slow. */
    enum { REST_PER_NS_SPENT = 500 };
    static int64_t resting_until_ns;

    struct wanted wanted = {address, find_known(address)};
    if (wanted.found || search == SEARCH_KNOWN)
        return wanted.found;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (search == SEARCH_SPARINGLY && now < __atomic_load_n(&resting_until_ns, __ATOMIC_RELAXED))
        return NULL;
    int64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    proc_visit_code(add_wanted, &wanted);
    int64_t spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    if (!wanted.found)
        __atomic_store_n(&resting_until_ns, now + spent * REST_PER_NS_SPENT, __ATOMIC_RELAXED);
    else if (modules_on_new)
        modules_on_new(wanted.found);
    return wanted.found;
}

static bool is_same_file(const struct module *a, const struct module *b)
{
    return a->mark == b->mark && strcmp(a->path, b->path) == 0;
}

static uint32_t record(struct segment *segment, const struct module *module)
{
    for (const struct module *earlier = modules; earlier < module; earlier++)
        if (__atomic_load_n(&earlier->id, __ATOMIC_ACQUIRE) && is_same_file(earlier, module))
            return earlier->id;
    struct module_record *added = SEGMENT_ADD(segment, module);
    if (!added)
        return 0;
    if (module->build_id) {
        memcpy(added->build_id, module->build_id, module->build_id_size);
        added->build_id_size = module->build_id_size;
    }
    added->path = segment_add_text(segment, module->path);
    return SEGMENT_ID(segment, module, added);
}

uint64_t module_code(struct module *module, uintptr_t address)
{
    struct segment *segment = recorder_segment;
    if (module && !module->id && segment)
        __atomic_store_n(&module->id, record(segment, module), __ATOMIC_RELEASE);
    return module && module->id ? code_make(module->id, address - module->bias)
                                : code_make(0, address);
}

uint64_t modules_code(uintptr_t address)
{
    int saved = errno;
    uint64_t code = module_code(modules_find(address, SEARCH_FULLY), address);
    errno = saved;
    return code;
}
