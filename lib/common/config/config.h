/* config.h: YAML files, AMReX inputs files and key=value arguments, as one tree whose nodes know
 * where they were written. Scalars stay text, byte for byte, until a getter asks for a type.
 * Not thread-safe. */
#ifndef RANKWISE_COMMON_CONFIG_CONFIG_H
#define RANKWISE_COMMON_CONFIG_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct error;

enum { CONFIG_MOST_BYTES = 16 << 20, CONFIG_MOST_NODES = 1000000, CONFIG_MOST_DEPTH = 64 };

enum config_kind { CONFIG_SCALAR, CONFIG_LIST, CONFIG_MAP };

/* Read the fields freely; change them through the functions below. A node owns its children. */
struct config {
    enum config_kind kind;
    char *key;     /* its name in its parent, if that is a map */
    char *text;    /* a scalar's bytes; for a list given as an argument, the value as typed */
    bool absent;   /* YAML's null: nothing, ~ or null, unquoted */
    bool anchored; /* written with a YAML &anchor */
    struct config *parent, **children;
    size_t count;
    const char *file; /* lasts as long as the process */
    int line;         /* from 1, or 0 for an argument */
    void *index;
};

/* Reading. Each returns a map for the caller to destroy, or NULL with the file and line in ERR. */

bool config_is_yaml(const char *path); /* by its extension */
struct config *config_read_yaml(const char *path, struct error *err);
/* DIMENSIONS is what `#if AMREX_SPACEDIM == 3` sees. The last definition of a key wins. */
struct config *config_read_inputs(const char *path, int dimensions, struct error *err);

/* The same from memory. NAME is the file that errors cite. A YAML root may be of any kind. */
struct config *config_parse_yaml(const char *text, const char *name, struct error *err);
struct config *config_parse_inputs(const char *text, const char *name, int dimensions,
                                   struct error *err);

/* Apply arguments as AMReX takes them: "a=1", "b=2 3", or "b", "=", "2", "3". */
int config_override(struct config *map, int count, char *const *arguments, struct error *err);

int config_write_yaml(FILE *out, const struct config *map, struct error *err);
/* True if TEXT, written without quotes, would be YAML's null. */
bool config_spells_null(const char *text);

/* Building and changing. */

struct config *config_create(enum config_kind kind, const char *file, int line);
struct config *config_create_scalar(const char *text, const char *file, int line);
struct config *config_copy(const struct config *node);
void config_destroy(struct config *node); /* of a root; accepts NULL */

/* Each takes ownership of VALUE. A put replaces the child named KEY. A set follows a dotted PATH,
 * and creates the maps on the way. */
void config_append(struct config *list, struct config *value);
void config_put(struct config *map, const char *key, struct config *value);
void config_set(struct config *map, const char *path, struct config *value);
void config_replace(struct config *node, struct config *value); /* NODE keeps its address */
void config_remove(struct config *map, const char *key);        /* leaves a null in its place */
/* Copy OVER's values into MAP: maps are merged, anything else is replaced. */
void config_merge(struct config *map, const struct config *over);

/* Looking up. MAP may be NULL, or no map, and then holds nothing. */

struct config *config_child(const struct config *map, const char *key);
/* "a.b" is the key "a.b", or "b" in the map "a". NULL if it is not given, or is YAML's null. */
struct config *config_find(const struct config *map, const char *path);

/* NODE as a list: a scalar is a list of one, and NULL of none. */
size_t config_length(const struct config *node);
const struct config *config_item(const struct config *node, size_t position);

/* Refuse a key under MAP that is not among the dotted paths KNOWN, and suggest the nearest.
 * What lies under a known path is not looked at, and "amrex.*" allows any key in that group. */
int config_check_keys(const struct config *map, const char *const *known, size_t count,
                      struct error *err);

/* Typed values. A NULL NODE succeeds and leaves *VALUE, the default, alone:
 *     config_integer(config_find(map, "nsteps"), 0, INT_MAX, &nsteps, err)
 * As in AMReX, a number may be arithmetic on numbers and other keys, such as 2*n_cell. */
int config_text(const struct config *node, const char **value, struct error *err);
int config_integer(const struct config *node, int64_t min, int64_t max, int64_t *value,
                   struct error *err);
int config_number(const struct config *node, double *value, struct error *err); /* finite */
int config_boolean(const struct config *node, bool *value, struct error *err);
/* The index, in any letter case, among the NULL-terminated CHOICES. */
int config_choice(const struct config *node, const char *const *choices, int *value,
                  struct error *err);

/* Return -1 with "FILE:LINE: KEY: message" in ERR. The arguments may point into ERR. */
int config_error(const struct config *node, struct error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* "FILE:LINE" or "command line", for the caller to free. */
char *config_place(const struct config *node);

#endif
