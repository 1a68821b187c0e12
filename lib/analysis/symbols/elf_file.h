/* elf_file.h: one program or library, with the separate debug file that belongs to it. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_ELF_FILE_H
#define RANKWISE_ANALYSIS_SYMBOLS_ELF_FILE_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

struct error;
struct elf_file;

/* HEX needs room for 2 * SIZE + 1. */
void build_id_to_hex(char *hex, const uint8_t *bytes, size_t size);

/* Reads the headers only. NULL on failure, with errno ENOENT if there is no such file. */
struct elf_file *elf_file_open(const char *path, struct error *err);
void elf_file_close(struct elf_file *file); /* accepts NULL */

const char *elf_file_path(const struct elf_file *file);
const char *elf_file_build_id(const struct elf_file *file); /* in hex; "" if it has none */
int64_t elf_file_written_unix_ns(const struct elf_file *file);
uint64_t elf_file_entry(struct elf_file *file);

/* The function that covers ADDRESS, as the linker names it, or NULL. */
const char *elf_file_symbol_at(struct elf_file *file, uint64_t address);
/* Where the function that covers ADDRESS begins, by the unwinding tables, or 0. */
uint64_t elf_file_start_of(struct elf_file *file, uint64_t address);
/* Where the function NAME begins, or 0. */
uint64_t elf_file_address_of(struct elf_file *file, const char *name);

/* Its debug information, or NULL. An ELF address less *BIAS is an address in that. */
Dwarf *elf_file_dwarf(struct elf_file *file, uint64_t *bias);

#endif
