#include "launch/driver/family.h"

#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct clue {
    const char *prefix;
    enum mpi_family family;
};

/* Symbols, defined or used, since a library's name says little: libmpi.so.0 has been both Open MPI
 * and MVAPICH. MPICH's relatives have its symbols, and so has its library for the standard ABI. */
static const struct clue symbols[] = {{"ompi_mpi_", MPI_OPENMPI},
                                      {"MPIR_Dup_fn", MPI_MPICH},
                                      {"MPIR_Err_create_code", MPI_MPICH},
                                      {0}};

static const struct clue launchers[] = {
    {"orterun", MPI_OPENMPI}, {"prte", MPI_OPENMPI}, {"mpiexec.hydra", MPI_MPICH}, {0}};

static enum mpi_family look_up(const struct clue *clues, const char *name)
{
    while (name && clues->prefix && !text_starts_with(name, clues->prefix))
        clues++;
    return name ? clues->family : MPI_UNKNOWN;
}

static enum mpi_family family_in_section(Elf *elf, Elf_Scn *section, size_t names)
{
    enum mpi_family family = MPI_UNKNOWN;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; !family && data && gelf_getsym(data, i, &symbol); i++)
        if (symbol.st_shndx || GELF_ST_BIND(symbol.st_info) != STB_WEAK)
            family = look_up(symbols, elf_strptr(elf, names, symbol.st_name));
    return family;
}

static enum mpi_family family_by_symbols(Elf *elf, const char *path)
{
    (void)path;
    enum mpi_family family = MPI_UNKNOWN;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            family = family_in_section(elf, section, header.sh_link);
    return family;
}

typedef enum mpi_family examiner(Elf *elf, const char *path);

static enum mpi_family family_of_file(const char *path, examiner *examine)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return MPI_UNKNOWN;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    enum mpi_family family = elf_kind(elf) == ELF_K_ELF ? examine(elf, path) : MPI_UNKNOWN;
    elf_end(elf);
    close(fd);
    return family;
}

static char *loader_of(Elf *elf)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        Elf_Data *name =
            header.p_type == PT_INTERP
                ? elf_getdata_rawchunk(elf, (int64_t)header.p_offset, header.p_filesz, ELF_T_BYTE)
                : NULL;
        if (name)
            return xstrndup(name->d_buf, name->d_size);
    }
    return NULL;
}

/* LINE is "NAME => PATH (ADDRESS)". Only a library with "mpi" in its name is worth reading. */
static enum mpi_family family_of_listed(char *line)
{
    char *path = strstr(line, " => "), *end = strrchr(line, '(');
    path = path ? path + strlen(" => ") : line + strspn(line, "\t");
    if (!end || end <= path)
        return MPI_UNKNOWN;
    end[-1] = '\0';
    return strstr(basename(path), "mpi") ? family_of_file(path, family_by_symbols) : MPI_UNKNOWN;
}

/* What ldd does, without the shell script around it. */
static enum mpi_family family_by_libraries(Elf *elf, const char *path)
{
    enum { TIMEOUT_S = 60 };
    enum mpi_family family = MPI_UNKNOWN;
    char *loader = loader_of(elf), *real = realpath(path, NULL);
    char *listing =
        loader && real ? process_output((char *[]){loader, "--list", real, NULL}, TIMEOUT_S) : NULL;
    char *cursor = listing;
    for (char *line; !family && listing && (line = text_next_line(&cursor));)
        family = family_of_listed(line);
    free(listing);
    free(loader);
    free(real);
    return family;
}

static enum mpi_family search(char *const *command, examiner *examine)
{
    enum { MOST_WORDS = 12 };
    enum mpi_family family = MPI_UNKNOWN;
    for (int i = 0; !family && i < MOST_WORDS && command[i]; i++) {
        char *path = *command[i] == '-' ? NULL : process_find(command[i]);
        if (path)
            family = family_of_file(path, examine);
        free(path);
    }
    return family;
}

enum mpi_family family_of_command(char *const *command)
{
    enum mpi_family family = search(command, family_by_symbols);
    return family ? family : search(command, family_by_libraries);
}

enum mpi_family family_of_launcher(const char *name)
{
    static const struct clue neighbours[] = {{"ompi_info", MPI_OPENMPI},
                                             {"mpiexec.hydra", MPI_MPICH}};
    char *path = process_find(name), *real = path ? realpath(path, NULL) : NULL;
    enum mpi_family family = real ? look_up(launchers, basename(real)) : MPI_UNKNOWN;
    /* Open MPI 5's is a program of its own, and Intel's a script. */
    for (size_t i = 0; real && !family && i < COUNT_OF(neighbours); i++) {
        char *beside =
            xasprintf("%.*s%s", (int)(basename(real) - real), real, neighbours[i].prefix);
        if (text_starts_with(basename(real), "mpi") && access(beside, X_OK) == 0)
            family = neighbours[i].family;
        free(beside);
    }
    free(path);
    free(real);
    return family;
}
