#include "plotfile/io/h5.h"

#include "common/error.h"
#include "common/memory.h"

#include <stdio.h>

#ifdef HDF5_LIBRARY

#include <dlfcn.h>
#include <errno.h>
#include <hdf5.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *library;
static struct session {
    hid_t *opened;
    size_t opened_count;
    int dim;
    bool failed;
    int cause; /* errno at the first failure */
} session;

/* H5(Fopen) is the function H5Fopen, and H5_ID(T_C_S1) the constant H5T_C_S1. */
#define H5(name) ((__typeof__(H5##name) *)dlsym(library, "H5" #name))
#define H5_ID(name) (*(hid_t *)dlsym(library, "H5" #name "_g"))

/* HDF5's own constants would call the library directly. */
#undef H5CHECK
#undef H5OPEN
#define H5CHECK
#define H5OPEN

static hid_t opened(hid_t id)
{
    if (id >= 0)
        *APPEND(session.opened, session.opened_count) = id;
    return id;
}

static hid_t must(hid_t result)
{
    if (result < 0 && !session.failed) {
        session.failed = true;
        session.cause = errno;
    }
    return result;
}

/* HDF5 slows down with each attribute that is open, and an open dataset takes 10 KiB. */
static void close_down_to(size_t count)
{
    while (session.opened_count > count)
        must(H5(Idec_ref)(session.opened[--session.opened_count]));
}

static void set_dim(int dim)
{
    session.dim = dim;
}

/* In memory a compound has room for three axes; in the file it has only the mesh's. */
static hid_t compound(hid_t member, size_t size, const char *const *names, int groups, bool packed)
{
    int axes = packed ? session.dim : 3;
    hid_t type = opened(H5(Tcreate)(H5T_COMPOUND, groups * axes * size));
    for (int group = 0; group < groups; group++)
        for (int axis = 0; axis < session.dim && axis < 3; axis++)
            H5(Tinsert)(type, names[3 * group + axis], (group * axes + axis) * size, member);
    return type;
}

static hid_t type_of(enum hdf5_type type, bool packed)
{
    static const char *const box[] = {"lo_i", "lo_j", "lo_k", "hi_i", "hi_j", "hi_k"};
    static const char *const cell[] = {"i", "j", "k"}, *const point[] = {"x", "y", "z"};
    static const char *const widths[] = {"intvecti", "intvectj", "intvectk"};
    switch (type) {
    case HDF5_INT32:
        return H5_ID(T_STD_I32LE);
    case HDF5_INT64:
        return H5_ID(T_STD_I64LE);
    case HDF5_FLOAT32:
        return H5_ID(T_IEEE_F32LE);
    case HDF5_FLOAT64:
        return H5_ID(T_IEEE_F64LE);
    case HDF5_BOX:
        return compound(H5_ID(T_STD_I32LE), 4, box, 2, packed);
    case HDF5_CELL:
        return compound(H5_ID(T_STD_I32LE), 4, cell, 1, packed);
    case HDF5_WIDTHS:
        return compound(H5_ID(T_STD_I32LE), 4, widths, 1, packed);
    default:
        return compound(H5_ID(T_IEEE_F64LE), 8, point, 1, packed);
    }
}

static hid_t space_of(int64_t rows, int columns)
{
    hsize_t shape[] = {rows, columns};
    return opened(H5(Screate_simple)(columns ? 2 : 1, shape, NULL));
}

/* Locks fail on many parallel file systems. An HDF5 before 1.10.7 cannot be told to do without. */
static hid_t access_without_locks(void)
{
    herr_t (*set_locking)(hid_t, hbool_t, hbool_t) = dlsym(library, "H5Pset_file_locking");
    hid_t access = opened(H5(Pcreate)(H5_ID(P_CLS_FILE_ACCESS_ID)));
    if (set_locking)
        set_locking(access, false, true);
    return access;
}

static hdf5_id open_file(const char *path)
{
    /* For filters that only HDF5 can undo: a chunk is read in several parts. */
    enum { CACHE_SLOTS = 521, CACHE_BYTES = 8 << 20 };
    hid_t access = access_without_locks();
    H5(Pset_cache)(access, 0, CACHE_SLOTS, CACHE_BYTES, 0);
    return opened(H5(Fopen)(path, H5F_ACC_RDONLY, access));
}

static hdf5_id child(hdf5_id parent, const char *name)
{
    return opened(H5(Oopen)(parent, name, H5P_DEFAULT));
}

static hid_t attribute(hid_t object, const char *name, int count)
{
    hid_t found = opened(H5(Aopen)(object, name, H5P_DEFAULT));
    return H5(Sget_simple_extent_npoints)(opened(H5(Aget_space)(found))) == count ? found : -1;
}

static bool get(hdf5_id object, const char *name, enum hdf5_type type, void *values, int count)
{
    size_t before = session.opened_count;
    bool read = H5(Aread)(attribute(object, name, count), type_of(type, false), values) >= 0;
    close_down_to(before);
    return read;
}

static char *read_text(hid_t found)
{
    enum { LONGEST = 1 << 16 };
    hid_t type = opened(H5(Aget_type)(found));
    if (H5(Tget_class)(type) != H5T_STRING || H5(Tget_size)(type) > LONGEST)
        return NULL;
    char *text = NULL;
    if (H5(Tis_variable_str)(type) > 0)
        return H5(Aread)(found, type, &text) >= 0 ? text : NULL;
    text = xcalloc(H5(Tget_size)(type) + 1, 1);
    if (H5(Aread)(found, type, text) >= 0)
        return text;
    free(text);
    return NULL;
}

static char *get_text(hdf5_id object, const char *name)
{
    size_t before = session.opened_count;
    char *text = read_text(attribute(object, name, 1));
    close_down_to(before);
    return text;
}

static H5Z_filter_t filter_of(hid_t plan, int number)
{
    return H5(Pget_filter2)(plan, number, NULL, NULL, NULL, 0, NULL, NULL);
}

static void find_packing(hid_t dataset, struct packing *packing)
{
    hid_t plan = opened(H5(Dget_create_plist)(dataset));
    int filters = H5(Pget_nfilters)(plan);
    hsize_t chunk;
    packing->shuffled = filters == 2 && filter_of(plan, 0) == H5Z_FILTER_SHUFFLE;
    if (filters == 1 + packing->shuffled && filter_of(plan, filters - 1) == H5Z_FILTER_DEFLATE &&
        H5(Pget_chunk)(plan, 1, &chunk) == 1 && chunk <= UINT32_MAX)
        packing->chunk = (int64_t)chunk;
}

static bool describe(hdf5_id dataset, struct hdf5_layout *layout)
{
    hid_t type = opened(H5(Dget_type)(dataset)), space = opened(H5(Dget_space)(dataset));
    if (type < 0 || H5(Sget_simple_extent_ndims)(space) != 1)
        return false;
    int width = H5(Tget_size)(type) == 4 ? 4 : 8;
    *layout = (struct hdf5_layout){H5(Sget_simple_extent_npoints)(space), {.width = width}, -1};
    if (H5(Tequal)(type, type_of(width == 4 ? HDF5_FLOAT32 : HDF5_FLOAT64, false)) > 0) {
        layout->offset = (int64_t)H5(Dget_offset)(dataset);
        find_packing(dataset, &layout->packing);
    }
    return layout->count >= 0 && layout->count < INT64_C(1) << 56;
}

static bool read_part(hdf5_id dataset, enum hdf5_type type, int64_t first, int64_t count,
                      void *values)
{
    hsize_t start = first, size = count;
    hid_t space = opened(H5(Dget_space)(dataset));
    return H5(Sget_simple_extent_ndims)(space) == 1 &&
           H5(Sselect_hyperslab)(space, H5S_SELECT_SET, &start, NULL, &size, NULL) >= 0 &&
           H5(Dread)(dataset, type_of(type, false), space_of(count, 0), space, H5P_DEFAULT,
                     values) >= 0;
}

static hdf5_id create_file(const char *path)
{
    /* Since 1.8, attributes are indexed, and there is one for each variable. */
    hid_t access = access_without_locks();
    H5(Pset_libver_bounds)(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    return must(opened(H5(Fcreate)(path, H5F_ACC_TRUNC, H5P_DEFAULT, access)));
}

static hdf5_id group(hdf5_id parent, const char *name)
{
    return must(opened(H5(Gcreate2)(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
}

static void put_typed(hid_t object, const char *name, hid_t stored, hid_t given, const void *values,
                      int count)
{
    hid_t space = count ? space_of(count, 0) : opened(H5(Screate)(H5S_SCALAR));
    hid_t made = H5(Acreate2)(object, name, stored, space, H5P_DEFAULT, H5P_DEFAULT);
    must(H5(Awrite)(made, given, values));
    H5(Aclose)(made);
}

static void put(hdf5_id object, const char *name, enum hdf5_type type, const void *values,
                int count)
{
    put_typed(object, name, type_of(type, true), type_of(type, false), values, count);
}

static void put_text(hdf5_id object, const char *name, const char *text)
{
    size_t before = session.opened_count;
    hid_t type = opened(H5(Tcopy)(H5_ID(T_C_S1)));
    H5(Tset_size)(type, *text ? strlen(text) : 1);
    H5(Tset_strpad)(type, H5T_STR_NULLPAD);
    put_typed(object, name, type, type, text, 0);
    close_down_to(before);
}

static void table(hdf5_id parent, const char *name, enum hdf5_type type, int64_t rows, int columns,
                  const void *values)
{
    hid_t made =
        must(opened(H5(Dcreate2)(parent, name, type_of(type, true), space_of(rows, columns),
                                 H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    if (rows)
        must(H5(Dwrite)(made, type_of(type, false), H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

static hdf5_id retain(hdf5_id id)
{
    return H5(Iinc_ref)(id) < 0 ? 0 : id;
}

static hid_t create_unfilled(hid_t parent, const char *name, enum hdf5_type type, int64_t count,
                             hid_t plan)
{
    H5(Pset_fill_time)(plan, H5D_FILL_TIME_NEVER);
    return must(opened(H5(Dcreate2)(parent, name, type_of(type, true), space_of(count, 0),
                                    H5P_DEFAULT, plan, H5P_DEFAULT)));
}

static int64_t reserve(hdf5_id parent, const char *name, enum hdf5_type type, int64_t count)
{
    size_t before = session.opened_count;
    hid_t plan = opened(H5(Pcreate)(H5_ID(P_CLS_DATASET_CREATE_ID)));
    H5(Pset_alloc_time)(plan, H5D_ALLOC_TIME_EARLY);
    int64_t offset = (int64_t)H5(Dget_offset)(create_unfilled(parent, name, type, count, plan));
    close_down_to(before);
    return offset;
}

static hdf5_id reserve_chunks(hdf5_id parent, const char *name, enum hdf5_type type, int64_t count,
                              int64_t chunk, int deflate_level)
{
    hid_t plan = opened(H5(Pcreate)(H5_ID(P_CLS_DATASET_CREATE_ID)));
    H5(Pset_chunk)(plan, 1, (hsize_t[]){chunk});
    H5(Pset_shuffle)(plan);
    must(H5(Pset_deflate)(plan, deflate_level));
    return retain(create_unfilled(parent, name, type, count, plan));
}

static void put_chunk(hdf5_id dataset, int64_t first, const void *bytes, size_t size)
{
    hsize_t start = first;
    must(H5(Dwrite_chunk)(dataset, H5P_DEFAULT, 0, &start, size, bytes));
}

static void flush(hdf5_id file)
{
    must(H5(Fflush)(file, H5F_SCOPE_LOCAL));
}

static bool load(void)
{
    if (!(library = dlopen(HDF5_LIBRARY, RTLD_LAZY)) &&
        !(library = dlopen(basename(HDF5_LIBRARY), RTLD_LAZY)))
        return false;
    H5(dont_atexit)();
    H5(open)();
    return true;
}

const struct hdf5 *hdf5_enter(const char *path, struct error *err)
{
    static const struct hdf5 calls = {
        .set_dim = set_dim,
        .open = open_file,
        .child = child,
        .get = get,
        .get_text = get_text,
        .describe = describe,
        .read = read_part,
        .create = create_file,
        .group = group,
        .put = put,
        .put_text = put_text,
        .table = table,
        .reserve = reserve,
        .reserve_chunks = reserve_chunks,
        .put_chunk = put_chunk,
        .flush = flush,
        .retain = retain,
    };
    pthread_mutex_lock(&lock);
    if (!library && !load()) {
        error_set(err, "%s: HDF5 is needed, and could not be loaded: %s", path, dlerror());
        pthread_mutex_unlock(&lock);
        return NULL;
    }
    H5(Eset_auto2)(H5E_DEFAULT, NULL, NULL);
    errno = 0;
    return &calls;
}

int hdf5_leave(const char *path, struct error *err)
{
    close_down_to(0);
    struct session ended = session;
    session = (struct session){0};
    pthread_mutex_unlock(&lock);
    free(ended.opened);
    if (!ended.failed)
        return 0;
    return error_set(err, "writing %s: %s", path,
                     ended.cause ? strerror(ended.cause) : "HDF5 failed");
}

void hdf5_release(hdf5_id id)
{
    struct error ignored;
    if (id > 0 && hdf5_enter("", &ignored)) {
        opened(id);
        hdf5_leave("", &ignored);
    }
}

void *hdf5_read_chunk(hdf5_id dataset, int64_t first, size_t most, size_t *size)
{
    struct error ignored;
    if (!hdf5_enter("", &ignored))
        return NULL;
    /* HDF5 2 gives this name to a macro with other arguments, and then does the inflating. */
    herr_t (*read_chunk)(hid_t, hid_t, const hsize_t *, uint32_t *, void *) =
        dlsym(library, "H5Dread_chunk");
    hsize_t start = first, stored = 0;
    uint32_t spared = 0;
    void *bytes = NULL;
    if (read_chunk && H5(Dget_chunk_storage_size)(dataset, &start, &stored) >= 0 && stored &&
        stored <= most)
        bytes = xreallocarray(NULL, stored, 1);
    if (bytes && (read_chunk(dataset, H5P_DEFAULT, &start, &spared, bytes) < 0 || spared)) {
        free(bytes);
        bytes = NULL;
    }
    hdf5_leave("", &ignored);
    *size = stored;
    return bytes;
}

#else

const struct hdf5 *hdf5_enter(const char *path, struct error *err)
{
    error_set(err,
              "%s: this Rankwise was built without HDF5; install HDF5's headers and run "
              "make again",
              path);
    return NULL;
}

int hdf5_leave(const char *path, struct error *err)
{
    (void)path, (void)err;
    return 0;
}

void hdf5_release(hdf5_id id)
{
    (void)id;
}

void *hdf5_read_chunk(hdf5_id dataset, int64_t first, size_t most, size_t *size)
{
    (void)dataset, (void)first, (void)most;
    *size = 0;
    return NULL;
}

#endif

struct hdf5_name hdf5_numbered(const char *stem, int number)
{
    struct hdf5_name name;
    snprintf(name.text, sizeof name.text, "%s%d", stem, number);
    return name;
}
