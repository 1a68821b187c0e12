/* Finding the very file that ran, and reading it. */
#include "analysis/symbols/cache.h"

#include "analysis/symbols/dwarf_index.h"
#include "analysis/symbols/elf_file.h"
#include "common/error.h"
#include "common/memory.h"

int symbols_offer(struct symbols *symbols, const char *path, struct error *err)
{
    struct elf_file *file = elf_file_open(path, err);
    if (!file)
        return -1;
    *APPEND(symbols->offered, symbols->offered_count) = file;
    return 0;
}

static enum trouble judge(struct binary *binary, const struct elf_file *file)
{
    /* Records hold the first 32 bytes of a longer build-id. */
    if (binary->key.build_id)
        return strncmp(elf_file_build_id(file), binary->key.build_id, 64) ? TROUBLE_REBUILT
                                                                          : TROUBLE_NONE;
    binary->written_unix_ns = elf_file_written_unix_ns(file);
    return binary_predates_file(binary, binary->ran_unix_ns) ? TROUBLE_NEWER : TROUBLE_NONE;
}

bool binary_predates_file(const struct binary *binary, int64_t ran_unix_ns)
{
    return ran_unix_ns && ran_unix_ns < binary->written_unix_ns;
}

/* The user meant FILE to stand for BINARY. A program may have been renamed, since there is one. */
static bool stands_for(const struct elf_file *file, const struct binary *binary)
{
    const char *name = basename(elf_file_path(file)), *wanted = basename(binary->path);
    if (binary->key.build_id && strcmp(elf_file_build_id(file), binary->key.build_id) == 0)
        return true;
    return strcmp(name, wanted) == 0 ||
           (!binary->is_system && !strstr(name, ".so") && !strstr(wanted, ".so"));
}

bool binary_open(struct symbols *symbols, struct binary *binary)
{
    if (binary->is_opened)
        return binary->file;
    binary->is_opened = true;
    binary->trouble = TROUBLE_MISSING;
    for (size_t i = 0; i < symbols->offered_count; i++) {
        struct elf_file *file = symbols->offered[i];
        if (stands_for(file, binary) && !(binary->trouble = judge(binary, file)))
            return (binary->file = file);
    }
    struct error ignored;
    struct elf_file *file = elf_file_open(binary->path, &ignored);
    if (file)
        binary->trouble = judge(binary, file);
    if (binary->trouble) {
        elf_file_close(file);
        return false;
    }
    binary->owns_file = true;
    return (binary->file = file);
}

void binary_close(struct binary *binary)
{
    dwarf_index_destroy(binary->index);
    if (binary->owns_file)
        elf_file_close(binary->file);
}

bool binary_has_lines(struct binary *binary)
{
    if (!binary->index && binary->trouble != TROUBLE_NO_LINES) {
        Dwarf *dwarf = elf_file_dwarf(binary->file, &binary->dwarf_bias);
        if (dwarf)
            binary->index = dwarf_index_create(dwarf);
        else
            binary->trouble = TROUBLE_NO_LINES;
    }
    return binary->index;
}

size_t binary_resolve(struct symbols *symbols, struct binary *binary, uint64_t address,
                      struct frame *frames)
{
    struct source_frame found[DEEPEST_INLINING];
    size_t count = 0;
    if ((!binary->is_system || symbols->wants_system_lines) && binary_has_lines(binary)) {
        count =
            dwarf_index_find(binary->index, address - binary->dwarf_bias, found, COUNT_OF(found));
        if (dwarf_index_lacks_split_file(binary->index))
            binary->trouble = TROUBLE_SPLIT_FILE;
    }
    if (count == 0)
        found[count++] = (struct source_frame){0};
    for (size_t i = 0; i < count; i++) {
        const char *name = found[i].name;
        if (!name && i + 1 == count)
            name = elf_file_symbol_at(binary->file, address);
        frames[i] = symbols_frame(symbols, name, found[i].file, found[i].line, NULL);
        if (!name) {
            frames[i].entry = elf_file_start_of(binary->file, address);
            if (!binary->is_system && frames[i].entry == elf_file_entry(binary->file) &&
                frames[i].entry)
                frames[i] = symbols_frame(symbols, "_start", NULL, 0, NULL);
        }
        free(found[i].name);
        free(found[i].file);
    }
    return count;
}

uint64_t symbols_address_of(struct symbols *symbols, struct binary *binary, const char *name)
{
    if (!binary_open(symbols, binary))
        return 0;
    return name ? elf_file_address_of(binary->file, name) : elf_file_entry(binary->file);
}
