#include "rundir/records/mpi_types.h"

#include "common/sigsafe/hash.h"

#include <string.h>

/* Add rows only at the end. */
static const struct basic_type types[] = {
    {"(unknown type)", CLASS_ANY, 1, false},
    {"MPI_BYTE", CLASS_ANY, 1, false},
    {"MPI_PACKED", CLASS_ANY, 1, false},
    {"MPI_CHAR", CLASS_CHAR, 1, false},
    {"MPI_SIGNED_CHAR", CLASS_CHAR, 1, false},
    {"MPI_UNSIGNED_CHAR", CLASS_CHAR, 1, false},
    {"MPI_CHARACTER", CLASS_CHAR, 1, false},
    {"MPI_INT8_T", CLASS_CHAR, 1, false},
    {"MPI_UINT8_T", CLASS_CHAR, 1, false},
    {"MPI_INTEGER1", CLASS_CHAR, 1, false},
    {"MPI_SHORT", CLASS_SIGNED, 1, false},
    {"MPI_INT", CLASS_SIGNED, 1, false},
    {"MPI_LONG", CLASS_SIGNED, 1, false},
    {"MPI_LONG_LONG_INT", CLASS_SIGNED, 1, false},
    {"MPI_LONG_LONG", CLASS_SIGNED, 1, false},
    {"MPI_INT16_T", CLASS_SIGNED, 1, false},
    {"MPI_INT32_T", CLASS_SIGNED, 1, false},
    {"MPI_INT64_T", CLASS_SIGNED, 1, false},
    {"MPI_AINT", CLASS_SIGNED, 1, false},
    {"MPI_OFFSET", CLASS_SIGNED, 1, false},
    {"MPI_COUNT", CLASS_SIGNED, 1, false},
    {"MPI_INTEGER", CLASS_SIGNED, 1, false},
    {"MPI_INTEGER2", CLASS_SIGNED, 1, false},
    {"MPI_INTEGER4", CLASS_SIGNED, 1, false},
    {"MPI_INTEGER8", CLASS_SIGNED, 1, false},
    {"MPI_2INT", CLASS_SIGNED, 2, false},
    {"MPI_2INTEGER", CLASS_SIGNED, 2, false},
    {"MPI_SHORT_INT", CLASS_SIGNED, 1, true},
    {"MPI_LONG_INT", CLASS_SIGNED, 1, true},
    {"MPI_UNSIGNED_SHORT", CLASS_UNSIGNED, 1, false},
    {"MPI_UNSIGNED", CLASS_UNSIGNED, 1, false},
    {"MPI_UNSIGNED_LONG", CLASS_UNSIGNED, 1, false},
    {"MPI_UNSIGNED_LONG_LONG", CLASS_UNSIGNED, 1, false},
    {"MPI_UINT16_T", CLASS_UNSIGNED, 1, false},
    {"MPI_UINT32_T", CLASS_UNSIGNED, 1, false},
    {"MPI_UINT64_T", CLASS_UNSIGNED, 1, false},
    {"MPI_FLOAT", CLASS_REAL, 1, false},
    {"MPI_DOUBLE", CLASS_REAL, 1, false},
    {"MPI_LONG_DOUBLE", CLASS_REAL, 1, false},
    {"MPI_REAL", CLASS_REAL, 1, false},
    {"MPI_DOUBLE_PRECISION", CLASS_REAL, 1, false},
    {"MPI_REAL4", CLASS_REAL, 1, false},
    {"MPI_REAL8", CLASS_REAL, 1, false},
    {"MPI_REAL16", CLASS_REAL, 1, false},
    {"MPI_COMPLEX", CLASS_REAL, 2, false},
    {"MPI_DOUBLE_COMPLEX", CLASS_REAL, 2, false},
    {"MPI_COMPLEX8", CLASS_REAL, 2, false},
    {"MPI_COMPLEX16", CLASS_REAL, 2, false},
    {"MPI_C_COMPLEX", CLASS_REAL, 2, false},
    {"MPI_C_FLOAT_COMPLEX", CLASS_REAL, 2, false},
    {"MPI_C_DOUBLE_COMPLEX", CLASS_REAL, 2, false},
    {"MPI_CXX_FLOAT_COMPLEX", CLASS_REAL, 2, false},
    {"MPI_CXX_DOUBLE_COMPLEX", CLASS_REAL, 2, false},
    {"MPI_2REAL", CLASS_REAL, 2, false},
    {"MPI_2DOUBLE_PRECISION", CLASS_REAL, 2, false},
    {"MPI_FLOAT_INT", CLASS_REAL, 1, true},
    {"MPI_DOUBLE_INT", CLASS_REAL, 1, true},
    {"MPI_LONG_DOUBLE_INT", CLASS_REAL, 1, true},
    {"MPI_LOGICAL", CLASS_LOGICAL, 1, false},
    {"MPI_C_BOOL", CLASS_LOGICAL, 1, false},
    {"MPI_CXX_BOOL", CLASS_LOGICAL, 1, false},
};

enum { TYPE_COUNT = sizeof types / sizeof *types };

const struct basic_type *basic_type(uint32_t id)
{
    return &types[id < TYPE_COUNT ? id : 0];
}

uint8_t basic_type_named(const char *name)
{
    for (int id = 1; id < TYPE_COUNT; id++)
        if (strcmp(types[id].name, name) == 0)
            return (uint8_t)id;
    return 0;
}

static bool is_comparable(const struct datatype_record *type)
{
    if (!type || !type->run_count || type->run_count > TYPE_RUNS)
        return false;
    for (int i = 0; i < type->run_count; i++)
        if (!type->runs[i].count || !type->runs[i].size ||
            basic_type(type->runs[i].basic)->class == CLASS_ANY)
            return false;
    return true;
}

/* The Nth run of the signature, and in *BYTES its length, which is 0 past what is known. */
static struct type_run run_at(const struct datatype_record *type, int n, uint64_t *bytes)
{
    struct type_run run = type->runs[n % type->run_count];
    if (type->is_cut && n >= type->run_count)
        *bytes = 0;
    else
        *bytes = type->run_count == 1 && !type->is_cut ? INT64_MAX : (uint64_t)run.count * run.size;
    return run;
}

bool datatypes_differ(const struct datatype_record *ours, const struct datatype_record *theirs,
                      uint64_t bytes, struct type_difference *difference)
{
    if (!is_comparable(ours) || !is_comparable(theirs))
        return false;
    struct type_difference here = {0};
    uint64_t our_left = 0, their_left = 0;
    /* Two repeating sequences that agree for both their periods together agree for ever. */
    for (int i = 0, j = 0; here.at < bytes && i + j < 8 * TYPE_RUNS;) {
        if (!our_left)
            here.ours = run_at(ours, i++, &our_left);
        if (!their_left)
            here.theirs = run_at(theirs, j++, &their_left);
        uint64_t step = our_left < their_left ? our_left : their_left;
        if (!step)
            break;
        if (!type_runs_match(here.ours, here.theirs)) {
            *difference = here;
            return true;
        }
        here.at += step;
        our_left -= step;
        their_left -= step;
    }
    return false;
}

uint32_t datatype_hash(const struct datatype_record *type, uint64_t bytes)
{
    if (!is_comparable(type))
        return 0;
    /* Only the first changes of type count, since a signature that is cut has no more. */
    uint64_t hash = 0, at = 0, length;
    struct type_run last = {0};
    for (int n = 0, changes = 0; at < bytes && changes < TYPE_RUNS / 2; n++, at += length) {
        struct type_run run = run_at(type, n, &length);
        if (!length || n > 2 * TYPE_RUNS)
            return 0;
        if (!type_runs_match(run, last)) {
            hash = hash_number(hash_number(hash, at), basic_type(run.basic)->class << 8 | run.size);
            changes++;
        }
        last = run;
    }
    return (uint32_t)hash | 1;
}
