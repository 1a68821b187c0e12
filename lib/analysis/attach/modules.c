#include "analysis/attach/modules.h"

/* Unwinding needs only .eh_frame, and the search for debug files is most of other tools' time. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word crc, char **path)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc, (void)path;
    return -1;
}

const Dwfl_Callbacks modules_of_process = {.find_elf = dwfl_linux_proc_find_elf,
                                           .find_debuginfo = find_no_debuginfo};
