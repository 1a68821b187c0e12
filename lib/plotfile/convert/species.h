/* species.h: one species of particles, into a plotfile's folder. */
#ifndef RANKWISE_PLOTFILE_CONVERT_SPECIES_H
#define RANKWISE_PLOTFILE_CONVERT_SPECIES_H

#include "plotfile/convert/target.h"

int conversion_write_species(struct conversion *conversion, int species,
                             const struct plotfile_draft *draft, struct error *err);

#endif
