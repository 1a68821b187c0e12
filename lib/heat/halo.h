/* halo.h: fill the halos of one rank's patches, from each other and from other ranks. */
#ifndef RANKWISE_HEAT_HALO_H
#define RANKWISE_HEAT_HALO_H

#include "heat/patch.h"

struct halo;

/* PATCHES must outlive the result. */
struct halo *halo_create(const struct partition *partition, const struct patch *patches, int rank,
                         struct error *err);
void halo_destroy(struct halo *halo); /* accepts NULL */

/* Fill what can be filled of patch INDEX from this rank's patches. Threads may do this at once. */
void halo_copy(const struct halo *halo, int index);

/* Messages go in three flows: up (1), down (-1) and across (0) the outer axis. All ranks begin and
 * end the same flows in the same order, on the main thread. Cells are sent from where they lie
 * after STEPS steps, as for patch_cells_after, and may change once this returns. */
void halo_begin(struct halo *halo, int flow, int steps);
void halo_end(struct halo *halo, int flow);

/* Let MPI move the messages that are under way. */
void halo_progress(struct halo *halo);

#endif
