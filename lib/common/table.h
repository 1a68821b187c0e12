/* table.h: uthash, and the one operation that it lacks. */
#ifndef RANKWISE_COMMON_TABLE_H
#define RANKWISE_COMMON_TABLE_H

#include <stdlib.h>
#include <uthash.h>

/* Empty TABLE, passing each item to RELEASE, such as free. */
#define TABLE_CLEAR(table, release)                                                                \
    do {                                                                                           \
        __typeof__(table) item_ = (table), next_;                                                  \
        HASH_CLEAR(hh, table);                                                                     \
        for (; item_; item_ = next_) {                                                             \
            next_ = item_->hh.next;                                                                \
            release(item_);                                                                        \
        }                                                                                          \
    } while (0)

#endif
