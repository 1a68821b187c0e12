#include "rundir/records/records.h"

const struct table_shape table_shapes[TABLE_COUNT] = {
#define X(name, kind, capacity) {#name, kind, sizeof(struct name##_record), capacity},
    TABLES(X)
#undef X
};
