/* graph.h: the wait-for graph. Private to this folder.
 *
 * The first vertices are the ranks. A collective, or a wildcard, is one more vertex between its
 * waiters and the ranks that could release them, which keeps the edges in proportion to the ranks.
 */
#ifndef RANKWISE_ANALYSIS_HANG_GRAPH_H
#define RANKWISE_ANALYSIS_HANG_GRAPH_H

#include "analysis/hang/waits.h"

struct vertex {
    struct span edges, reverse_edges;
    const struct mpi_op *lacks; /* of a rank, the first thing that it lacks; or NULL */
    bool is_collective;         /* it stands for a collective */
    bool one_is_enough;
    bool free;     /* as of the last graph_release */
    bool in_cycle; /* after graph_find_cycles */
};

struct graph {
    struct waits *waits;
    struct vertex *vertices;
    uint32_t *edges, *reverse_edges;
    size_t vertex_count, edge_count;
    size_t init_vertex;
};

#define EACH_EDGE(graph, from, target)                                                             \
    for (const uint32_t *target = (graph)->edges + (graph)->vertices[from].edges.first,            \
                        *target##_end = target + (graph)->vertices[from].edges.count;              \
         target < target##_end; target++)

/* WAITS serves one graph only. */
void graph_build(struct graph *graph, struct waits *waits);
void graph_clear(struct graph *graph);

/* Mark as free the ranks at work, with TRUST_OUTSIDE those outside MPI too, and then everything
 * that they would release in turn. */
void graph_release(struct graph *graph, bool trust_outside);

/* Mark the cycles among the vertices that are not free which wait for nothing beyond themselves.
 * The vertices that merely queue behind one are left unmarked. Returns whether there is any. */
bool graph_find_cycles(struct graph *graph);

/* The lock that RANK waits for, or NULL. */
const struct lock *graph_lock_awaited(const struct graph *graph, int32_t rank);

/* INSTANCE is a rank's Nth collective on a communicator. If the members' Nth calls differ, add the
 * minority to CULPRITS and the rest to VICTIMS. */
void collective_judge(const struct waits *waits, const struct mpi_op *instance,
                      struct rankset *culprits, struct rankset *victims);
/* Add the members that made some other call in the place of RANK's collective OP. */
void collective_add_differing(const struct waits *waits, int32_t rank, const struct mpi_op *op,
                              struct rankset *differing);

/* RANK's latest collective on COMM, or NULL. */
const struct mpi_op *waits_last_collective(const struct waits *waits, int32_t rank,
                                           const struct communicator *comm);

/* Will it never communicate again, as far as is known? */
bool waiter_has_left(const struct waiter *waiter);
/* Is it stuck, or in MPI_Finalize? */
bool waiter_is_held(const struct waiter *waiter);

#endif
