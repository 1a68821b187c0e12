/* MPI calls and file accesses by size. Messages are counted more finely than accesses; here both go
 * by the coarser classes. */
#include "analysis/tables/tables.h"

#include "common/memory.h"

struct size_row {
    const char *name;
    uint64_t calls[IO_SIZE_CLASSES];
};

// clang-format off
#define SIZE_COLUMN(heading, class)                                                                \
    {NULL, heading, FIELD(struct size_row, calls[class]), .flags = COLUMN_SPARSE, IN_TEXT, 9}
static const struct column columns[] = {
    {NULL, "Call", FIELD(struct size_row, name), .only = IN_TEXT},
    SIZE_COLUMN("<64 B", 0), SIZE_COLUMN("<512 B", 1), SIZE_COLUMN("<4 KiB", 2),
    SIZE_COLUMN("<32 KiB", 3), SIZE_COLUMN("<256 KiB", 4), SIZE_COLUMN("<2 MiB", 5),
    SIZE_COLUMN("<16 MiB", 6), SIZE_COLUMN("larger", 7), {0}};
// clang-format on

static void list(const struct profile *profile, struct data_table *table)
{
    struct size_row *rows = table_own(table, xcalloc(profile->call_count + 2, sizeof *rows));
    size_t count = 0;
    for (size_t i = 0; i < profile->call_count && count < table->most; i++) {
        const struct call_row *call = &profile->calls[i];
        uint64_t with_data = 0;
        rows[count] = (struct size_row){call->name};
        for (int fine = 0, coarse = 0; fine < MESSAGE_SIZE_CLASSES; fine++) {
            coarse += coarse + 1 < IO_SIZE_CLASSES && 1ULL << fine > profile_io_size_limit(coarse);
            rows[count].calls[coarse] += call->sizes[fine].calls;
            with_data += fine ? call->sizes[fine].calls : 0;
        }
        count += with_data > 0;
    }
    for (int written = 0; written < 2; written++) {
        uint64_t all = 0;
        rows[count] = (struct size_row){written ? "file writes" : "file reads"};
        for (size_t i = 0; i < profile->file_count; i++)
            for (int size = 0; size < IO_SIZE_CLASSES; size++) {
                const struct file_row *file = &profile->files[i];
                all |= rows[count].calls[size] +=
                    (written ? file->written : file->read).sizes[size];
            }
        count += all > 0;
    }
    TABLE_SET_ROWS(table, rows, count);
    table->most = count;
}

const struct profile_table sizes_table = {
    .section = "sizes",
    .title = "Calls by size",
    .if_empty = "No messages or file accesses were recorded.",
    .columns = columns,
    .list = list,
};
