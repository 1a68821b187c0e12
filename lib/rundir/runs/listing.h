/* listing.h: what the finding of runs and of profiles share. Private to this folder. */
#ifndef RANKWISE_RUNDIR_RUNS_LISTING_H
#define RANKWISE_RUNDIR_RUNS_LISTING_H

#include "common/words.h"
#include "rundir/records/stored.h"

#include <sys/types.h>

struct error;

/* A folder's entries, as paths. A zeroed struct is empty. */
struct listing {
    struct words profiles, links; /* links to profiles, which lie beside the runs' folders */
    struct words folders;
    bool is_run;
};

int listing_read(struct listing *listing, const char *folder, struct error *err);
void listing_clear(struct listing *listing);

/* FOLDER/NAME, for the caller to free. */
char *listing_join(const char *folder, const char *name);

/* Fails with errno ENOEXEC if the file is no profile at all. */
int opening_read(const char *path, struct stored_opening *opening, struct error *err);

/* SIZE bytes, or all that there are, or -1 with errno. A network file system can cut a single read
 * short. */
ssize_t read_whole(int fd, char *bytes, size_t size);

#endif
