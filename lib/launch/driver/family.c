#include "launch/driver/family.h"

#include "common/layout.h"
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

/* Intel MPI, MVAPICH and Cray MPICH keep MPICH's interface. */
static const struct clue libraries[] = {
    {"libmpi.so.40", MPI_OPENMPI},  {"libmpi.so.20", MPI_OPENMPI},  {"libmpi_mpifh", MPI_OPENMPI},
    {"libmpi_usempi", MPI_OPENMPI}, {"libmpi_cxx.so", MPI_OPENMPI}, {"libmpi_ibm", MPI_OPENMPI},
    {"libmpi.so.12", MPI_MPICH},    {"libmpich", MPI_MPICH},        {"libmpifort", MPI_MPICH},
    {"libmpicxx", MPI_MPICH},       {"libmpi_cray", MPI_MPICH},     {"libmpi_gnu", MPI_MPICH},
    {"libmpi_intel", MPI_MPICH},    {"libmpi_nvidia", MPI_MPICH},   {0}};

static const struct clue launchers[] = {
    {"orterun", MPI_OPENMPI}, {"prte", MPI_OPENMPI}, {"mpiexec.hydra", MPI_MPICH}, {0}};

static enum mpi_family look_up(const struct clue *clues, const char *name)
{
    while (name && clues->prefix && !text_starts_with(name, clues->prefix))
        clues++;
    return name ? clues->family : MPI_UNKNOWN;
}

const char *family_name(enum mpi_family family)
{
    return family == MPI_MPICH ? "mpich" : "openmpi";
}

static enum mpi_family family_in_section(Elf *elf, Elf_Scn *section, size_t names)
{
    enum mpi_family family = MPI_UNKNOWN;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int i = 0; !family && data && gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_NEEDED)
            family = look_up(libraries, elf_strptr(elf, names, entry.d_un.d_val));
    return family;
}

static enum mpi_family family_needed_by(Elf *elf, const char *path)
{
    (void)path;
    enum mpi_family family = MPI_UNKNOWN;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC)
            family = family_in_section(elf, section, header.sh_link);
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

/* What ldd does, without the shell script around it. */
static enum mpi_family family_loaded_by(Elf *elf, const char *path)
{
    enum { PATIENCE_S = 60 };
    enum mpi_family family = MPI_UNKNOWN;
    char *loader = loader_of(elf), *real = realpath(path, NULL);
    char *listing = loader && real
                        ? process_output((char *[]){loader, "--list", real, NULL}, PATIENCE_S)
                        : NULL;
    char *cursor = listing;
    for (char *line; !family && listing && (line = text_next_line(&cursor));)
        family = look_up(libraries, text_trim(line));
    free(listing);
    free(loader);
    free(real);
    return family;
}

typedef enum mpi_family examiner(Elf *elf, const char *path);

static enum mpi_family family_of_file(const char *path, examiner *examine)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return MPI_UNKNOWN;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    enum mpi_family family = elf_kind(elf) == ELF_K_ELF ? examine(elf, path) : MPI_UNKNOWN;
    elf_end(elf);
    close(fd);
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
    return search(command, family_needed_by);
}

enum mpi_family family_of_command_in_depth(char *const *command)
{
    return search(command, family_loaded_by);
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

enum mpi_family family_of_this_launch(void)
{
    if (getenv("OMPI_COMM_WORLD_RANK"))
        return MPI_OPENMPI;
    return getenv("MPI_LOCALRANKID") || getenv("PALS_RANKID") ? MPI_MPICH : MPI_UNKNOWN;
}

static char *find_wrappers(enum mpi_family family, struct error *err)
{
    char *part = xasprintf("lib/librankwise-mpi-%s.so", family_name(family));
    char *path = layout_find(part, err);
    free(part);
    return path;
}

char *family_runtime(enum mpi_family family, bool *wraps_mpi, struct error *err)
{
    char *path = family ? find_wrappers(family, err) : layout_find("lib/librankwise-mpi.so", err);
    *wraps_mpi = path != NULL;
    return path ? path : layout_find("lib/librankwise.so", err);
}
