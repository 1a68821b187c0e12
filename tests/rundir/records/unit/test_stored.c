#include "../../../support/unit.h"

#include "rundir/records/segment.h"
#include "rundir/records/stored.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct file {
    char *bytes;
    size_t size;
};

static int write_two_ranks(void **state)
{
    struct segment *segments[2];
    for (int rank = 0; rank < 2; rank++) {
        struct segment *segment = segments[rank] = segment_create(NULL);
        segment->rank.rank = rank;
        segment->rank.ranks = 2;
        SEGMENT_ADD(segment, thread)->zone = 1;
        *SEGMENT_ADD(segment, zone) =
            (struct zone_record){.id = 1,
                                 .thread = 1,
                                 .depth = 1,
                                 .name = segment_add_text(segment, "step"),
                                 .calls = 7 + rank};
    }
    int fd = memfd_create("profile", 0);
    assert_int_equal(stored_write(fd, "run", segments, 2), 0);
    static struct file file;
    file.size = lseek(fd, 0, SEEK_END);
    file.bytes = malloc(file.size);
    assert_int_equal(pread(fd, file.bytes, file.size, 0), file.size);
    close(fd);
    segment_close(segments[0]);
    segment_close(segments[1]);
    *state = &file;
    return 0;
}

/* Reads a copy of exactly SIZE bytes, so that ASan sees any step past them. */
static const char *count_calls(const char *bytes, size_t size, uint64_t *calls)
{
    char *copy = memcpy(malloc(size + !size), bytes, size);
    struct stored_reader reader;
    struct view view;
    const char *problem = stored_begin(&reader, copy, size);
    *calls = 0;
    while (!problem && reader.ranks_left && !(problem = stored_next(&reader, &view))) {
        VIEW_EACH (&view, zone, zone) {
            assert_true(view_zone_time(&view, zone).inclusive_s >= 0);
            view_unix_ns(&view, zone->opened);
            if (strcmp(view_text(&view, zone->name), "step") == 0)
                *calls += zone->calls;
        }
    }
    free(copy);
    return problem;
}

static void what_is_written_is_read_back(void **state)
{
    const struct file *file = *state;
    uint64_t calls;
    assert_null(count_calls(file->bytes, file->size, &calls));
    assert_int_equal(calls, 15);
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    const struct file *file = *state;
    uint64_t calls;
    for (size_t size = 1; size < file->size; size++)
        assert_contains(count_calls(file->bytes, size, &calls), "cut short");
}

static void foreign_and_newer_files_are_told_apart(void **state)
{
    const struct file *file = *state;
    struct stored_header header;
    memcpy(&header, file->bytes, sizeof header);
    header.version++;
    uint64_t calls;
    assert_contains(count_calls((char *)&header, sizeof header, &calls), "newer Rankwise");
    assert_contains(count_calls("GIF89a", 6, &calls), "not a Rankwise profile");
}

static void damage_is_never_followed_out_of_the_file(void **state)
{
    const struct file *file = *state;
    char *copy = malloc(file->size);
    uint64_t seed = 1, calls;
    int refused = 0;
    for (int round = 0; round < 20000; round++) {
        random_damage(&seed, memcpy(copy, file->bytes, file->size), file->size);
        refused += count_calls(copy, file->size, &calls) != NULL;
    }
    assert_true(refused > 0);
    free(copy);
}

static void a_full_table_counts_what_it_drops(void **state)
{
    (void)state;
    struct segment *segment = segment_create(NULL);
    assert_non_null(segment_add(segment, TABLE_thread, table_shapes[TABLE_thread].capacity));
    assert_null(SEGMENT_ADD(segment, thread));
    struct view view;
    view_segment(&view, segment);
    assert_int_equal(view.tables[TABLE_thread].dropped, 1);
    segment_close(segment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read_back),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(foreign_and_newer_files_are_told_apart),
        cmocka_unit_test(damage_is_never_followed_out_of_the_file),
        cmocka_unit_test(a_full_table_counts_what_it_drops),
    };
    return cmocka_run_group_tests(tests, write_two_ranks, NULL);
}
