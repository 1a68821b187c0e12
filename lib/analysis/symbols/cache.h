/* cache.h: what a `struct symbols` remembers. Private to this module. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_CACHE_H
#define RANKWISE_ANALYSIS_SYMBOLS_CACHE_H

#include "analysis/symbols/symbols.h"

#include "common/index.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_INLINING = 128, RECENT_BINARIES = 256 };

/* Why a binary gave no lines, or what is in doubt about a source file. */
enum trouble {
    TROUBLE_NONE,
    TROUBLE_REBUILT,
    TROUBLE_NEWER,
    TROUBLE_MISSING,
    TROUBLE_SPLIT_FILE,
    TROUBLE_NO_LINES,
    TROUBLE_EDITED,
    TROUBLE_TOUCHED,
    TROUBLE_COUNT
};

struct string {
    const char *in_full, *in_short; /* as a symbol, once demangled */
    uint32_t id;                    /* from 1 */
    size_t number;                  /* while the store is written */
    char text[];
};

struct known_place {
    struct place place; /* first, so that either leads to the other */
    struct binary *binary;
    uint64_t address;
    bool provisional; /* stored with no line, which debug information may yet give */
    struct frame frames[];
};

struct tail_path {
    uint64_t addresses[MOST_TAIL_CALLS]; /* outermost first */
    size_t count;
};

/* The tail calls between the call at `address` and the function `callee`. */
struct known_tail {
    struct tail_key {
        uint64_t address;
        const char *callee; /* its signature, or NULL if it is only known to be elsewhere */
        bool is_local;      /* it is in the same binary */
    } key;
    bool is_settled;
    struct tail_path path;
};

struct binary {
    struct binary_key {
        const char *build_id, *path; /* the path only where there is no build-id */
        bool is_twin; /* traces from before and after a rebuild came under one path */
    } key;
    const char *path;
    int64_t ran_unix_ns, written_unix_ns;
    bool is_python, is_system, is_opened, is_stored;
    enum trouble trouble;
    struct elf_file *file; /* NULL unless it is known to be the build that ran */
    bool owns_file;
    struct dwarf_index *index;
    uint64_t dwarf_bias;
    struct map places; /* of known_place, by address */
    struct map tails;  /* of known_tail */
};

struct source {
    const char *path;
    bool is_read;
    enum trouble trouble;
    bool is_wanted; /* the line of a frame was asked for */
    char *text;
    const char **lines; /* of the file as it is now */
    size_t line_count;
    struct map kept; /* of source_line: those in the store, or on their way there */
};

struct source_line {
    int number;
    const char *text;
};

/* Every rank names the same few binaries, for each of its addresses. */
struct recent_binary {
    uint8_t build_id[32];
    size_t size;
    struct binary *binary;
};

struct symbols {
    struct recent_binary recent[RECENT_BINARIES];
    struct map strings, binaries, sources, python_sites;
    char *run_folder;       /* or NULL */
    struct json_t *scripts; /* the run's copies, once one has been wanted */
    struct binary *nowhere;
    struct elf_file **offered;
    size_t offered_count;
    bool wants_system_lines;
    bool store_is_newer; /* from a later release, so neither read nor replaced */
};

/* As symbols_string, and frees TEXT. */
const char *cache_owned(struct symbols *symbols, char *text);
struct string *cache_string_entry(const char *cached);

/* Remember COUNT frames, whose strings are cached, as the place of ADDRESS. */
struct known_place *cache_place(struct binary *binary, uint64_t address, const struct frame *frames,
                                size_t count);

/* Open BINARY's file, if that is not done. False if it is not the build that ran. */
bool binary_open(struct symbols *symbols, struct binary *binary);
void binary_close(struct binary *binary);
bool binary_predates_file(const struct binary *binary, int64_t ran_unix_ns);
bool binary_has_lines(struct binary *binary);
/* Fill FRAMES, which has room for DEEPEST_INLINING, from the open BINARY. Returns how many. */
size_t binary_resolve(struct symbols *symbols, struct binary *binary, uint64_t address,
                      struct frame *frames);

/* Its entry, added unsettled if there is none. */
struct known_tail *tail_find(struct binary *binary, uint64_t address, const char *cached_callee,
                             bool is_local);

/* What a code address in VIEW's records lies in, or NULL. */
struct binary *binary_of_code(struct symbols *symbols, const struct view *view, uint64_t code);

struct binary *binary_of_frame(struct symbols *symbols, const struct frame *frame); /* or NULL */
struct source *source_find(struct symbols *symbols, const char *cached_path);
void source_keep(struct source *source, int number, const char *cached_text);
void sources_clear(struct symbols *symbols);

void store_load(struct symbols *symbols, const char *run_folder);

#endif
