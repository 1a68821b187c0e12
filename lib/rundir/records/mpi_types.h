/* mpi_types.h: MPI's basic datatypes, and comparing type signatures. Needs no MPI. */
#ifndef RANKWISE_RUNDIR_RECORDS_MPI_TYPES_H
#define RANKWISE_RUNDIR_RECORDS_MPI_TYPES_H

#include "rundir/records/records_checks.h"

#include <stdbool.h>

/* Types of one class and size are taken to be the same, as MPI_INT and MPI_INTEGER are. */
enum type_class { CLASS_ANY, CLASS_CHAR, CLASS_SIGNED, CLASS_UNSIGNED, CLASS_REAL, CLASS_LOGICAL };

struct basic_type {
    const char name[28];
    uint8_t class;
    uint8_t parts; /* 2 for a complex number or a pair of one type */
    bool then_int; /* a value and an int, for MPI_MINLOC */
};

/* Ids are stored. 0 is a type that is not known, and matches any. */
const struct basic_type *basic_type(uint32_t id);
uint8_t basic_type_named(const char *name);

struct type_difference {
    struct type_run ours, theirs;
    uint64_t at; /* in bytes */
};

/* Do the first BYTES of two signatures surely differ? Either may be NULL or damaged. */
bool datatypes_differ(const struct datatype_record *ours, const struct datatype_record *theirs,
                      uint64_t bytes, struct type_difference *difference);
/* Equal for signatures whose first BYTES are equal. 0 for one that matches any. */
uint32_t datatype_hash(const struct datatype_record *type, uint64_t bytes);

static inline bool type_runs_match(struct type_run a, struct type_run b)
{
    return basic_type(a.basic)->class == basic_type(b.basic)->class && a.size == b.size;
}

#endif
