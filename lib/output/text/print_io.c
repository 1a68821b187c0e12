/* The sections on sizes, files and ranks. */
#include "output/text/print.h"

#include "common/memory.h"
#include "common/pattern.h"
#include "common/sort.h"

#include <inttypes.h>
#include <string.h>

static void print_size_row(const struct page *page, size_t *rows,
                           const uint64_t calls[IO_SIZE_CLASSES], const char *name)
{
    uint64_t all = 0;
    for (int i = 0; i < IO_SIZE_CLASSES; i++)
        all += calls[i];
    if (!all)
        return;
    if ((*rows)++ == 0) {
        profile_print_line(page->out, "\nCalls by size");
        profile_print_line(page->out,
                           "    <64 B    <512 B    <4 KiB   <32 KiB  <256 KiB    <2 MiB   "
                           "<16 MiB    larger  Call");
    }
    for (int i = 0; i < IO_SIZE_CLASSES; i++)
        if (calls[i])
            fprintf(page->out, "%9" PRIu64 " ", calls[i]);
        else
            fprintf(page->out, "%9s ", "-");
    profile_print_line(page->out, " %s", name);
}

/* Messages are counted more finely than file accesses; here both go by the coarser classes. */
bool profile_section_sizes(const struct page *page)
{
    const struct profile *profile = page->profile;
    size_t rows = 0;
    for (size_t i = 0; i < profile->call_count && rows < page->top; i++) {
        const struct call_row *call = &profile->calls[i];
        uint64_t calls[IO_SIZE_CLASSES] = {0}, with_data = 0;
        for (int fine = 0, coarse = 0; fine < MESSAGE_SIZE_CLASSES; fine++) {
            coarse += coarse + 1 < IO_SIZE_CLASSES && 1ULL << fine > profile_io_size_limit(coarse);
            calls[coarse] += call->sizes[fine].calls;
            with_data += fine ? call->sizes[fine].calls : 0;
        }
        if (with_data)
            print_size_row(page, &rows, calls, call->name);
    }
    uint64_t reads[IO_SIZE_CLASSES] = {0}, writes[IO_SIZE_CLASSES] = {0};
    for (size_t i = 0; i < profile->file_count; i++)
        for (int size = 0; size < IO_SIZE_CLASSES; size++) {
            reads[size] += profile->files[i].read.sizes[size];
            writes[size] += profile->files[i].written.sizes[size];
        }
    print_size_row(page, &rows, reads, "file reads");
    print_size_row(page, &rows, writes, "file writes");
    return rows > 0;
}

/* Files whose paths differ only in their numbers. */
struct family {
    char *label;
    uint64_t files, opens, read, written;
    double time_s;
    bool holds_group; /* one of its rows already stands for several files */
};

/* Put a '*' for each number in LABEL that PATH, which has the same pattern, does not share. */
static void generalise(char *label, const char *path)
{
    char *to = label;
    for (const char *from = label; *from && *path;) {
        size_t ours = pattern_number_length(from), theirs = pattern_number_length(path);
        if (!ours || (ours == theirs && strncmp(from, path, ours) == 0)) {
            ours = theirs = ours ? ours : 1;
            memmove(to, from, ours);
            to += ours;
        } else
            *to++ = '*';
        from += ours;
        path += theirs;
    }
    *to = '\0';
}

static int by_family_time(const void *left, const void *right)
{
    const struct family *a = left, *b = right;
    int order = LARGER_FIRST(a->time_s, b->time_s);
    return order ? order : strcmp(a->label, b->label);
}

static struct family *gather_families(const struct profile *profile, bool by_pattern, size_t *count)
{
    struct name_index keys = {0};
    struct family *families = xcalloc(profile->file_count, sizeof *families);
    for (size_t i = 0; i < profile->file_count; i++) {
        const struct file_row *file = &profile->files[i];
        char pattern[PATH_MAX];
        pattern_make(pattern, file->path);
        struct family *family = &families[name_index_add(&keys, by_pattern ? pattern : file->path)];
        if (family->files++)
            generalise(family->label, file->path);
        else
            family->label = xstrdup(file->path);
        family->holds_group |= strchr(file->path, '*') != NULL;
        family->opens += file->opens;
        family->read += file->read.bytes;
        family->written += file->written.bytes;
        family->time_s += file->time_s.sum;
    }
    *count = keys.count;
    name_index_clear(&keys);
    SORT(families, *count, by_family_time);
    return families;
}

bool profile_section_files(const struct page *page)
{
    const struct profile *profile = page->profile;
    if (!profile->file_count)
        return false;
    size_t count;
    struct family *families = gather_families(profile, profile->file_count > page->top, &count);
    profile_print_line(page->out, "\nFiles");
    profile_print_line(page->out, "%7s %9s %9s %9s %9s  Path", "Share", "Avg", "Opens", "Read",
                       "Written");
    for (size_t i = 0; i < count; i++) {
        const struct family *family = &families[i];
        char files[40] = "";
        if (family->files > 1)
            snprintf(files, sizeof files, " (%s%" PRIu64 " files)",
                     family->holds_group ? "over " : "", family->files - family->holds_group);
        if (i < page->top)
            profile_print_line(page->out, "%7s %9s %9" PRIu64 " %9s %9s  %s%s",
                               profile_share_cell(family->time_s, profile->zones.wall_s.sum).text,
                               text_seconds(family->time_s / profile->compute_s.count).text,
                               family->opens, profile_bytes_cell(family->read).text,
                               profile_bytes_cell(family->written).text, family->label, files);
        free(family->label);
    }
    profile_page_rest(page, count);
    free(families);
    return true;
}

static void print_rank(FILE *out, const struct rank_row *row)
{
    struct figure unknown = {"-"};
    profile_print_line(
        out, "%7d %9s %9s %9s %9s %9s %9s  %s, %s%s", row->rank, text_seconds(row->wall_s).text,
        (row->recorded ? text_seconds(row->compute_s) : unknown).text,
        (row->mpi_s > 0 ? text_seconds(row->mpi_s) : unknown).text,
        (row->io_s > 0 ? text_seconds(row->io_s) : unknown).text, text_seconds(row->cpu_s).text,
        profile_bytes_cell(row->peak_memory_bytes).text, row->host, row->cores,
        row->complete ? "" : " (incomplete)");
}

static int by_compute(const void *left, const void *right)
{
    const struct rank_row *a = *(const struct rank_row *const *)left;
    const struct rank_row *b = *(const struct rank_row *const *)right;
    int order = LARGER_FIRST(a->compute_s, b->compute_s);
    return order ? order : SMALLER_FIRST(a->rank, b->rank);
}

bool profile_section_ranks(const struct page *page)
{
    size_t count = page->profile->rank_count, shown = profile_page_limit(page, count);
    if (!count)
        return false;
    const struct rank_row **rows = xcalloc(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = &page->profile->rank_rows[i];
    if (shown < count)
        SORT(rows, count, by_compute);
    profile_print_line(page->out,
                       shown < count ? "\nRanks that compute most, and least" : "\nRanks");
    profile_print_line(page->out, "%7s %9s %9s %9s %9s %9s %9s  Host, cores", "Rank", "Wall",
                       "Compute", "MPI", "I/O", "CPU", "Memory");
    for (size_t i = 0; i < shown; i++)
        print_rank(page->out, rows[i < (shown + 1) / 2 ? i : count - shown + i]);
    profile_page_rest(page, count);
    free(rows);
    return true;
}
