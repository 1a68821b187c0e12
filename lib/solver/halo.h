/* halo.h: fill the halos of one rank's patches, from each other and from other ranks. */
#ifndef RANKWISE_SOLVER_HALO_H
#define RANKWISE_SOLVER_HALO_H

#include "solver/pages.h"
#include "solver/patch.h"

struct halo;

/* Where the buffers of messages lie, and what moves cells. */
struct halo_memory {
    int (*allocate)(struct pages *pages, size_t cell_count, struct error *err);
    void (*release)(struct pages *pages);
    void (*copy)(const struct array *to, const struct array *from,
                 const struct plotfile_box *region);
    void (*wait)(void); /* for the copies so far; NULL if each is done on return */
};

extern const struct halo_memory halo_on_cpu;

/* PATCHES must outlive the result. With OVERLAP, every message goes through a buffer, and cells may
 * change while it is under way. Without, whole planes go straight from field to field. */
struct halo *halo_create(const struct partition *partition, const struct patch *patches, int rank,
                         bool overlap, const struct halo_memory *memory, struct error *err);
void halo_destroy(struct halo *halo); /* accepts NULL */

/* Fill what can be filled of patch INDEX from this rank's patches. Threads may do this at once. */
void halo_copy(const struct halo *halo, int index);

/* The rest is for the main thread, and all ranks make the same calls. */

/* Fill all that comes from other ranks. */
void halo_exchange(struct halo *halo);

/* The same in parts, with OVERLAP. Messages go in three flows: up (1), down (-1) and across (0) the
 * outer axis. Cells are sent from where they lie after STEPS steps, as for patch_cells_after. */
void halo_begin(struct halo *halo, int flow, int steps);
void halo_end(struct halo *halo, int flow);
/* Let MPI move the messages that are under way. */
void halo_progress(struct halo *halo);

#endif
