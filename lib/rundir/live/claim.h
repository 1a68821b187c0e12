/* claim.h: the links that say whose a board is. Private to this folder. */
#ifndef RANKWISE_RUNDIR_LIVE_CLAIM_H
#define RANKWISE_RUNDIR_LIVE_CLAIM_H

#include <stdint.h>

#define LAUNCH_LINK "launch"
#define ORDERS "orders"

enum claim { CLAIM_FAILED, CLAIM_OURS, CLAIM_THEIRS, CLAIM_FREE };

/* Does the link at PATH, from the folder AT, name KEY? */
enum claim claim_read(int at, const char *path, uint64_t key);

#endif
