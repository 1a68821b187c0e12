#include "analysis/symbols/elf_file.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sigsafe/safe_text.h"
#include "common/sort.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct symbol {
    uint64_t address, size; /* sorted by the first */
    const char *name;
};

struct elf_file {
    char *path, *build_id;
    int64_t written_unix_ns;
    Dwfl *session;
    Dwfl_Module *module;
    struct symbol *functions; /* by address; NULL until needed */
    struct symbol *by_name;   /* the same, likewise */
    size_t function_count;
    Elf_Data *unwinding;
    uint64_t unwinding_address;
};

/* The debug file at FD was split from MODULE. */
static bool belongs_to(Dwfl_Module *module, int fd, GElf_Word checksum)
{
    const unsigned char *wanted;
    const void *found;
    GElf_Addr unused;
    size_t size = 0;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    int id_size = dwfl_module_build_id(module, &wanted, &unused);
    bool same = false;
    if (elf && id_size > 0)
        same = dwelf_elf_gnu_build_id(elf, &found) == id_size && !memcmp(found, wanted, id_size);
    else if (elf && (found = elf_rawfile(elf, &size)))
        same = crc32_z(0, found, size) == checksum;
    elf_end(elf);
    return same;
}

static int follow_debug_link(Dwfl_Module *module, const char *path, const char *link,
                             GElf_Word checksum, char **found)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    char *real = realpath(path, NULL);
    int fd = -1;
    for (size_t i = 0; real && fd < 0 && i < COUNT_OF(places); i++) {
        char *candidate = xasprintf("%s%.*s%s%s", places[i][0], (int)(basename(real) - real), real,
                                    places[i][1], link);
        fd = strcmp(candidate, real) ? open(candidate, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
        if (fd >= 0 && !belongs_to(module, fd, checksum)) {
            close(fd);
            fd = -1;
        }
        if (fd >= 0)
            *found = candidate;
        else
            free(candidate);
    }
    free(real);
    return fd;
}

/* libdw's standard search ends by loading a network client, which is slow even when unused. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found)
{
    if (safe_is_on(getenv("RANKWISE_DEBUGINFOD")))
        return dwfl_standard_find_debuginfo(module, data, name, base, path, link, checksum, found);
    int fd = dwfl_build_id_find_debuginfo(module, data, name, base, path, link, checksum, found);
    return fd >= 0 || !link ? fd : follow_debug_link(module, path, link, checksum, found);
}

void build_id_to_hex(char *hex, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        *hex++ = "0123456789abcdef"[bytes[i] >> 4];
        *hex++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *hex = '\0';
}

static char *read_build_id(Dwfl_Module *module)
{
    const unsigned char *bytes;
    GElf_Addr unused;
    int size = dwfl_module_build_id(module, &bytes, &unused);
    char *hex = xcalloc(size > 0 ? 2 * size + 1 : 1, 1);
    if (size > 0)
        build_id_to_hex(hex, bytes, size);
    return hex;
}

struct elf_file *elf_file_open(const char *path, struct error *err)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    struct stat info;
    if (stat(path, &info) < 0) {
        error_system(err, "%s", path);
        return NULL;
    }
    struct elf_file *file = xcalloc(1, sizeof *file);
    file->session = S_ISREG(info.st_mode) ? dwfl_begin(&callbacks) : NULL;
    file->module = file->session ? dwfl_report_elf(file->session, path, path, -1, 0, true) : NULL;
    if (!file->module) {
        error_set(err, "%s: %s", path, file->session ? dwfl_errmsg(-1) : "not a program");
        elf_file_close(file);
        errno = ENOEXEC;
        return NULL;
    }
    dwfl_report_end(file->session, NULL, NULL);
    file->path = xstrdup(path);
    file->build_id = read_build_id(file->module);
    file->written_unix_ns = (int64_t)info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec;
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    dwfl_end(file->session);
    free(file->functions);
    free(file->by_name);
    free(file->build_id);
    free(file->path);
    free(file);
}

const char *elf_file_path(const struct elf_file *file)
{
    return file->path;
}

const char *elf_file_build_id(const struct elf_file *file)
{
    return file->build_id;
}

int64_t elf_file_written_unix_ns(const struct elf_file *file)
{
    return file->written_unix_ns;
}

uint64_t elf_file_entry(struct elf_file *file)
{
    GElf_Addr bias;
    GElf_Ehdr header;
    return gelf_getehdr(dwfl_module_getelf(file->module, &bias), &header) ? header.e_entry : 0;
}

/* Positive if A is the plainer of two names for one function: "free", "MPI_Send". */
static int compare_aliases(const struct symbol *a, const struct symbol *b)
{
    int plainer = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    int shorter = (int)strcspn(b->name, "@") - (int)strcspn(a->name, "@");
    return plainer ? plainer : shorter ? shorter : strcmp(b->name, a->name);
}

/* libdw's own lookup reads the whole table for each address. No name is read here: those of a
 * large C++ library are megabytes, of which few are wanted. */
static void load_functions(struct elf_file *file)
{
    if (file->functions)
        return;
    int count = dwfl_module_getsymtab(file->module);
    file->functions = xcalloc(count > 0 ? count : 0, sizeof *file->functions);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || !symbol.st_name || !symbol.st_size || symbol.st_shndx == SHN_UNDEF)
            continue;
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FUNC || type == STT_GNU_IFUNC)
            file->functions[file->function_count++] =
                (struct symbol){address, symbol.st_size, name};
    }
    qsort(file->functions, file->function_count, sizeof *file->functions, sort_by_uint64);
}

const char *elf_file_symbol_at(struct elf_file *file, uint64_t address)
{
    load_functions(file);
    size_t low = 0, high = file->function_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (file->functions[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *symbol = low ? &file->functions[low - 1] : NULL;
    while (low && file->functions[--low].address == symbol->address)
        if (compare_aliases(&file->functions[low], symbol) > 0)
            symbol = &file->functions[low];
    return symbol && address - symbol->address < symbol->size ? symbol->name : NULL;
}

static Elf_Data *read_segment(Elf *elf, uint32_t type, uint64_t *address)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        *address = header.p_vaddr;
        if (header.p_type == type)
            return elf_getdata_rawchunk(elf, (int64_t)header.p_offset, header.p_filesz & ~3UL,
                                        ELF_T_SWORD);
    }
    return NULL;
}

/* .eh_frame_hdr is three words, then a sorted pair for each function, as every linker writes it. */
uint64_t elf_file_start_of(struct elf_file *file, uint64_t address)
{
    enum { USUAL_ENCODINGS = 0x3b031b01, HEAD_WORDS = 3 };
    GElf_Addr bias;
    if (!file->unwinding_address)
        file->unwinding = read_segment(dwfl_module_getelf(file->module, &bias), PT_GNU_EH_FRAME,
                                       &file->unwinding_address);
    size_t size = file->unwinding ? file->unwinding->d_size / sizeof(int32_t) : 0;
    const int32_t *words = size > HEAD_WORDS ? file->unwinding->d_buf : NULL;
    if (!words || words[0] != USUAL_ENCODINGS)
        return 0;
    const int32_t *pairs = words + HEAD_WORDS;
    size_t low = 0, high = MIN((size - HEAD_WORDS) / 2, (uint32_t)words[2]);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (file->unwinding_address + pairs[2 * middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? file->unwinding_address + pairs[2 * (low - 1)] : 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct symbol *)a)->name, ((const struct symbol *)b)->name);
}

/* The first function whose name begins with the first LENGTH bytes of PREFIX, or NULL. */
static const struct symbol *find_name(const struct elf_file *file, const char *prefix,
                                      size_t length)
{
    size_t low = 0, high = file->function_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strncmp(file->by_name[middle].name, prefix, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < file->function_count && !strncmp(file->by_name[low].name, prefix, length);
    return found ? &file->by_name[low] : NULL;
}

uint64_t elf_file_address_of(struct elf_file *file, const char *name)
{
    load_functions(file);
    size_t count = file->function_count, length = strlen(name);
    if (!file->by_name) {
        file->by_name = xcalloc(count, sizeof *file->by_name);
        memcpy(file->by_name, file->functions, count * sizeof *file->by_name);
        qsort(file->by_name, count, sizeof *file->by_name, compare_names);
    }
    const struct symbol *found = find_name(file, name, length + 1);
    /* Of its versions the default, "memcpy@@GLIBC_2.14", sorts before "memcpy@GLIBC_2.2.5". */
    char *versioned = found ? NULL : xasprintf("%s@", name);
    if (versioned)
        found = find_name(file, versioned, length + 1);
    free(versioned);
    return found ? found->address : 0;
}

Dwarf *elf_file_dwarf(struct elf_file *file, uint64_t *bias)
{
    return dwfl_module_getdwarf(file->module, bias);
}
