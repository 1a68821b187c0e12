/* chombo_particles.h: particles in a Chombo file. It has one table a level, of rows of doubles in
 * the order of the boxes, so all species share one set of columns. The group /Species says which
 * rows and columns are whose, and that is enough to convert back. */
#ifndef RANKWISE_PLOTFILE_CONVERT_CHOMBO_PARTICLES_H
#define RANKWISE_PLOTFILE_CONVERT_CHOMBO_PARTICLES_H

#include "plotfile/convert/bins.h"

struct particle_table;

struct particle_table *particle_table_plan(struct conversion *conversion, struct error *err);
/* Between hdf5_enter and hdf5_leave, once the levels' groups exist. */
void particle_table_describe(struct particle_table *table, const struct hdf5 *h5, hdf5_id root,
                             const hdf5_id *levels);
int particle_table_fill(struct particle_table *table, struct error *err);
void particle_table_free(struct particle_table *table); /* accepts NULL */

#endif
