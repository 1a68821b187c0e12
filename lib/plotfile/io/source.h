/* source.h: an open plotfile from the inside: where each box and each particle is on disk. */
#ifndef RANKWISE_PLOTFILE_IO_SOURCE_H
#define RANKWISE_PLOTFILE_IO_SOURCE_H

#include "common/words.h"
#include "plotfile/io/box.h"

enum {
    MOST_LEVELS = 32,
    MOST_VARIABLES = 100000,
    MOST_BOXES = 1 << 30,
    MOST_PARTICLE_COLUMNS = 10000,
};

enum encoding {
    ENCODING_FLOAT64,
    ENCODING_FLOAT32,
    ENCODING_FLOAT64_BIG,
    ENCODING_FLOAT32_BIG,
    ENCODING_TEXT,
    ENCODING_BYTE,
};

/* Bytes a value; for text, the fewest. */
static inline int encoding_width(enum encoding encoding)
{
    static const int widths[] = {8, 4, 8, 4, 2, 1};
    return widths[encoding];
}

/* How an HDF5 dataset holds its values. */
struct packing {
    int width;
    int64_t chunk; /* in values; 0 unless they are little-endian floating point, and deflated */
    bool shuffled;
};

/* A file, or a dataset in an HDF5 file. */
struct data_file {
    char *path;
    int64_t start, size;
    int64_t dataset; /* above 0 if only HDF5 can find its values */
    struct packing packing;
};

struct place {
    int64_t offset;
    int32_t file;
    _Atomic uint32_t line_length; /* of the record's first line, once someone has checked it */
};

/* A level's boxes on disk. */
struct store {
    struct place *places;
    enum encoding encoding;
    bool has_lines;             /* each record starts with a line of text */
    bool split;                 /* variable v is in the file after variable v - 1's */
    struct plotfile_box *uncut; /* the boxes on disk, if the mesh holds only parts of them */
    int32_t shift[3];           /* a cell's index on disk, less that in the mesh */
    struct box_index *_Atomic index;
};

/* Particles that lie together. */
struct swarm {
    int32_t level, file;
    int64_t offset, count;
};

struct species {
    struct plotfile_species about;
    struct swarm *swarms;
    size_t swarm_count;
    bool float32, wide_ids, has_integers;
    int row_width;  /* in HDF5, where particles are rows of doubles; otherwise 0 */
    int32_t *slots; /* where each column is in such a row */
};

enum source_kind { SOURCE_PLOTFILE, SOURCE_MULTIFAB, SOURCE_FAB, SOURCE_HDF5 };

struct plotfile {
    char *path;
    enum source_kind kind;
    struct plotfile_mesh mesh;
    struct store stores[MOST_LEVELS];
    int stored_variables;
    int *variable_slots; /* each variable's number on disk, if only some were chosen */
    struct data_file *files;
    size_t file_count;
    struct species *species;
    int species_count;
    bool cropped;        /* particles outside the domain are left out */
    struct words extras; /* what else it holds, that is neither the mesh nor a species */
    struct words unread; /* a sentence on each species in a format that is not known here */
};

static inline bool source_is_bare(const struct plotfile *file)
{
    return file->kind == SOURCE_MULTIFAB || file->kind == SOURCE_FAB;
}

/* The parsers. Each fills in part of FILE, and may leave it half built when it fails. */
int source_read_folder(struct plotfile *file, struct error *err);
int source_read_level(struct plotfile *file, int level, const char *header, struct error *err);
int source_read_fab(struct plotfile *file, struct error *err);
int source_read_species(struct plotfile *file, const char *name, struct error *err);
int source_read_hdf5(struct plotfile *file, struct error *err);

/* Add PATH, which this takes over, to the data files. Returns its number. */
int source_add_file(struct plotfile *file, char *path, struct error *err);
/* Refuse a level whose data files are too short for its boxes. */
int source_check_sizes(const struct plotfile *file, int level, struct error *err);
/* A box as it is on disk, with its ghost cells. */
struct plotfile_box source_stored_box(const struct plotfile *file, int level, size_t box);
/* Built on first use. */
const struct box_index *source_index(const struct plotfile *file, int level);
/* Whether float32 holds every value of the mesh. */
bool source_is_float32(const struct plotfile *file);

/* Take VERSION over, and set what follows from it. False if it is unknown. */
bool species_set_version(struct species *species, char *version);
/* Start the columns with id, cpu and the position. */
void species_begin_columns(struct species *species, int dim);
void species_free(struct species *species);

#endif
