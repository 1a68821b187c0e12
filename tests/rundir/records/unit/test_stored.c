#include "../../../support/unit.h"

#include "rundir/records/checksum.h"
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
    while ((!problem || problem == STORED_RANK_DAMAGED) && reader.ranks_left) {
        const char *latest = stored_next(&reader, &view);
        if (latest) {
            problem = latest;
            continue;
        }
        VIEW_EACH (&view, zone, zone) {
            assert_true(view_zone_time(&view, zone).inclusive_s >= 0);
            view_unix_ns(&view, zone->opened);
            if (strcmp(view_text(&view, zone->name), "step") == 0)
                *calls += zone->calls;
        }
    }
    stored_end(&reader);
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
        /* With a checksum that fits, so that the first rank's tables are looked into. */
        const struct stored_rank *head = (struct stored_rank *)(file->bytes + STORED_OPENING_BYTES);
        char *body = copy + STORED_OPENING_BYTES + sizeof *head;
        memcpy(body + head->body_size, &(uint64_t){checksum_of(body, head->body_size)}, 8);
        refused += count_calls(copy, file->size, &calls) != NULL;
    }
    assert_true(refused > 0);
    free(copy);
}

static void a_flipped_bit_costs_one_rank_at_most_and_never_silently(void **state)
{
    const struct file *file = *state;
    for (size_t bit = 0; bit < 8 * file->size; bit++) {
        uint64_t calls;
        char *byte = &file->bytes[bit / 8], before = *byte;
        *byte = (char)(before ^ 1 << bit % 8);
        const char *problem = count_calls(file->bytes, file->size, &calls);
        *byte = before;
        size_t at = bit / 8, end = file->size - sizeof(struct stored_trailer);
        bool in_a_rank = at >= STORED_OPENING_BYTES && at < end;
        assert_ptr_equal(problem, in_a_rank ? STORED_RANK_DAMAGED : NULL);
        assert_int_equal(calls, !in_a_rank ? 15 : at < (STORED_OPENING_BYTES + end) / 2 ? 8 : 7);
    }
}

static char *put(char *place, const void *bytes, size_t size)
{
    return (char *)memcpy(place, bytes, size) + size;
}

/* One rank as another release would store it, with two zones, each of whose bytes is its number. */
static size_t write_with_sizes(char *file, const struct file *model, uint32_t rank_size,
                               uint32_t zone_size)
{
    struct stored_rank head = {STORED_RANK_MARK, .ranks = 1, .rank_record_size = rank_size,
                               .table_count = 2};
    char *body = put(file, model->bytes, STORED_OPENING_BYTES) + sizeof head, *next = body;
    put(memset(next, 0, rank_size), &(struct rank_record){.ranks = 1, .pid = 77}, 16);
    next = put(next + rank_size, &(struct stored_table){0x7fffffff, 8, 1, 0}, 16);
    next = put(next, "unknown", 8);
    next = put(next, &(struct stored_table){table_kind(TABLE_zone), zone_size, 2, 0}, 16);
    for (int zone = 1; zone <= 2; zone++)
        next = (char *)memset(next, zone, zone_size) + zone_size;
    head.body_size = next - body;
    head.checksum = checksum_of(&head, offsetof(struct stored_rank, checksum));
    put(body - sizeof head, &head, sizeof head);
    next = put(next, &(uint64_t){checksum_of(body, head.body_size)}, 8);
    return put(next, STORED_END, 8) - file;
}

static void records_of_other_sizes_are_cut_or_extended_with_zeros(void **state)
{
    _Alignas(8) char file[2048];
    for (uint32_t size = 16; size <= 400; size += 8) {
        struct stored_reader reader;
        struct view view;
        assert_null(stored_begin(&reader, file, write_with_sizes(file, *state, size, size)));
        assert_null(stored_next(&reader, &view));
        assert_int_equal(view.rank.pid, 77);
        assert_int_equal(view.rank.queued_ns, 0);
        const char *second = (const char *)VIEW_GET(&view, zone, 2);
        for (size_t i = 0; i < sizeof(struct zone_record); i++)
            assert_int_equal(second[i], i < size ? 2 : 0);
        stored_end(&reader);
    }
}

static void ranks_larger_than_the_writers_buffer_are_read_back(void **state)
{
    (void)state;
    enum { RANKS = 40 };
    struct segment *segments[RANKS];
    for (uint32_t i = 0; i < RANKS; i++) {
        uint32_t length = i * 4099;
        segments[i] = segment_create(NULL);
        memset(segment_add(segments[i], TABLE_text, length + 1), 'a' + (int)i, length);
    }
    int fd = memfd_create("profile", 0);
    assert_int_equal(stored_write(fd, "run", segments, RANKS), 0);
    size_t size = lseek(fd, 0, SEEK_END);
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    struct stored_reader reader;
    assert_null(stored_begin(&reader, bytes, size));
    for (uint32_t i = 0; i < RANKS; i++) {
        struct view view;
        assert_null(stored_next(&reader, &view));
        assert_int_equal(strlen(view_text(&view, 1)), i * 4099);
        segment_close(segments[i]);
    }
    stored_end(&reader);
    munmap(bytes, size);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read_back),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(foreign_and_newer_files_are_told_apart),
        cmocka_unit_test(damage_is_never_followed_out_of_the_file),
        cmocka_unit_test(a_flipped_bit_costs_one_rank_at_most_and_never_silently),
        cmocka_unit_test(records_of_other_sizes_are_cut_or_extended_with_zeros),
        cmocka_unit_test(ranks_larger_than_the_writers_buffer_are_read_back),
    };
    return cmocka_run_group_tests(tests, write_two_ranks, NULL);
}
