#include "rundir/records/records.h"

#include "common/sigsafe/hash.h"

const struct table_shape table_shapes[TABLE_COUNT] = {
#define RECORDED_TABLE(name, kind, capacity) {#name, kind, sizeof(struct name##_record), capacity},
#include "rundir/records/tables.def"
#undef RECORDED_TABLE
};

uint32_t table_kind(enum table table)
{
    const struct table_shape *shape = &table_shapes[table];
    return shape->kind != KIND_FROM_NAME ? shape->kind
                                         : (uint32_t)hash_text(0, shape->name) | 1U << 31;
}
