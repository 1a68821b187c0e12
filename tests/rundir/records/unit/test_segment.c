#include "../../../support/unit.h"

#include "rundir/records/segment.h"
#include "rundir/records/view.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* One segment, as its rank and its supervisor see it. */
struct pair {
    struct segment *rank, *supervisor;
};

static struct pair share(void)
{
    int fd;
    struct segment *rank = segment_create(&fd);
    assert_non_null(rank);
    rank->rank.rank = 3;
    rank->rank.ranks = 4;
    rank->rank.flags = RANK_RECORDED;
    segment_label(rank, fd);
    struct pair pair = {rank, segment_open(fd)};
    assert_non_null(pair.supervisor);
    close(fd);
    return pair;
}

static void part(struct pair pair)
{
    segment_close(pair.rank);
    segment_close(pair.supervisor);
}

static size_t mapped_bytes(void)
{
    char line[512];
    size_t total = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        char *dash;
        size_t start = strtoul(line, &dash, 16);
        total += strstr(line, "memfd:rankwise") ? strtoul(dash + 1, NULL, 16) - start : 0;
    }
    fclose(maps);
    return total;
}

static void no_two_tables_have_one_kind(void **state)
{
    (void)state;
    for (int i = 0; i < TABLE_COUNT; i++)
        for (int k = 0; k < i; k++)
            assert_int_not_equal(table_kind(i), table_kind(k));
}

static void an_unused_table_takes_no_address_space(void **state)
{
    (void)state;
    struct pair pair = share();
    struct view view;
    view_segment(&view, pair.supervisor);
    size_t pages = 10 * (size_t)getpagesize(); /* heads, anchors and guards */
    assert_in_range(mapped_bytes(), 1, pages + table_shapes[TABLE_text].capacity + SEGMENT_SPAN);
    part(pair);
    assert_int_equal(mapped_bytes(), 0);
}

static void a_reader_follows_a_growing_table_and_its_old_views_last(void **state)
{
    (void)state;
    struct pair pair = share();
    struct view first, view;
    SEGMENT_ADD(pair.rank, mpi)->calls = 1;
    size_t before = mapped_bytes();
    view_segment(&first, pair.supervisor);
    assert_in_range(mapped_bytes() - before, 1, 6 * (size_t)SEGMENT_SPAN);
    for (uint32_t id = 2; id <= table_shapes[TABLE_mpi].capacity; id++) {
        SEGMENT_ADD(pair.rank, mpi)->calls = id;
        view_segment(&view, pair.supervisor);
        assert_int_equal(VIEW_GET(&view, mpi, id)->calls, id);
    }
    assert_int_equal(VIEW_GET(&first, mpi, 1)->calls, 1);
    part(pair);
    assert_int_equal(mapped_bytes(), 0);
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

static void tables_shrink_to_fit_the_limit_on_file_size(void **state)
{
    (void)state;
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)(TABLE_COUNT + 2) * 65536, limit.rlim_max});
    struct pair pair = share();
    setrlimit(RLIMIT_FSIZE, &limit);
    uint32_t capacity = segment_capacity(pair.rank, TABLE_mpi);
    assert_in_range(capacity, 100, table_shapes[TABLE_mpi].capacity - 1);
    ((struct mpi_record *)segment_add(pair.rank, TABLE_mpi, capacity))[capacity - 1].calls = 9;
    assert_null(SEGMENT_ADD(pair.rank, mpi));
    struct view view;
    view_segment(&view, pair.supervisor);
    assert_int_equal(VIEW_GET(&view, mpi, capacity)->calls, 9);
    part(pair);
}

static void a_forked_child_writes_to_its_own_copy(void **state)
{
    (void)state;
    struct pair pair = share();
    struct zone_record *zone = SEGMENT_ADD(pair.rank, zone);
    pid_t child = fork();
    if (child == 0) {
        segment_disown(pair.rank);
        zone->calls = pair.rank->rank.status = 5;
        _exit(0);
    }
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_int_equal(zone->calls + pair.rank->rank.status, 0);
    part(pair);
}

static bool is_writable(char *place)
{
    int zeros = open("/dev/zero", O_RDONLY);
    bool written = read(zeros, place, 1) == 1;
    close(zeros);
    return written;
}

static void an_overrun_from_either_side_meets_a_guard(void **state)
{
    (void)state;
    struct pair pair = share();
    size_t page = (size_t)getpagesize();
    char *first = (char *)SEGMENT_ADD(pair.rank, zone), *head = (char *)pair.rank;
    char *end = first + segment_capacity(pair.rank, TABLE_zone) * sizeof(struct zone_record);
    assert_true(is_writable(first) && is_writable(end - 1));
    assert_false(is_writable(first - (uintptr_t)first % page - 1));
    assert_false(is_writable(end + -(uintptr_t)end % page));
    assert_false(is_writable(head - 1));
    assert_false(is_writable(head + SEGMENT_SPAN));
    assert_false(is_writable((char *)segment_places(pair.rank) - 1));
    part(pair);
}

static void assert_only_its_end_is_known(struct pair pair)
{
    struct view view;
    segment_end(pair.supervisor, RANK_SIGNALLED, SIGSEGV);
    view_segment(&view, pair.supervisor);
    assert_int_equal(view.rank.flags, RANK_DAMAGED);
    assert_int_equal(view.rank.rank, 3);
    assert_int_equal(view.rank.ranks, 4);
    assert_int_equal(view.rank.pid, getpid());
    assert_int_equal(view.rank.status, SIGSEGV);
    assert_int_equal(VIEW_COUNT(&view, zone) + VIEW_COUNT(&view, text), 0);
}

static void a_rank_keeps_its_identity_whatever_is_written_over_its_head(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t size = 8; size <= sizeof(struct segment); size += 8) {
        struct pair pair = share();
        SEGMENT_ADD(pair.rank, zone)->calls = 1;
        char *from = (char *)pair.rank + (size % 16 ? 0 : sizeof(struct segment) - size);
        memset(from, size % 24 ? 0xff : 0, size);
        random_damage(&seed, from, size);
        assert_only_its_end_is_known(pair);
        SEGMENT_ADD(pair.rank, zone); /* which must stay inside the table */
        part(pair);
    }
}

static void damage_to_a_table_shows_and_keeps_the_supervisors_notes(void **state)
{
    (void)state;
    struct pair pair = share();
    char *zone = (char *)SEGMENT_ADD(pair.rank, zone);
    SEGMENT_ADD(pair.supervisor, stop)->signal = SIGTERM;
    memset(zone - (uintptr_t)zone % getpagesize(), 1, 256);
    assert_only_its_end_is_known(pair);
    struct view view;
    view_segment(&view, pair.supervisor);
    assert_int_equal(VIEW_GET(&view, stop, 1)->signal, SIGTERM);
    part(pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_tables_have_one_kind),
        cmocka_unit_test(an_unused_table_takes_no_address_space),
        cmocka_unit_test(a_reader_follows_a_growing_table_and_its_old_views_last),
        cmocka_unit_test(a_full_table_counts_what_it_drops),
        cmocka_unit_test(tables_shrink_to_fit_the_limit_on_file_size),
        cmocka_unit_test(a_forked_child_writes_to_its_own_copy),
        cmocka_unit_test(an_overrun_from_either_side_meets_a_guard),
        cmocka_unit_test(a_rank_keeps_its_identity_whatever_is_written_over_its_head),
        cmocka_unit_test(damage_to_a_table_shows_and_keeps_the_supervisors_notes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
