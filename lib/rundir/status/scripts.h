/* scripts.h: RUN/scripts.json, which has the user's Python files as they were when they ran:
 * {"version": 1, "scripts": {PATH: TEXT}}. A script is often edited while its job is running. */
#ifndef RANKWISE_RUNDIR_STATUS_SCRIPTS_H
#define RANKWISE_RUNDIR_STATUS_SCRIPTS_H

#include <jansson.h>
#include <stdint.h>

/* Add the file at PATH to the object SCRIPTS, unless it was written after RAN_UNIX_NS, is not text,
 * or would make the whole too large. Returns 0 if it was added. */
int scripts_add(json_t *scripts, const char *path, int64_t ran_unix_ns);
void scripts_save(json_t *scripts, const char *folder);

/* The object that was saved in FOLDER, or an empty one, for the caller to release. */
json_t *scripts_load(const char *folder);

#endif
