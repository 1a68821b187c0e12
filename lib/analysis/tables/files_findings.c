/* Ways of using files that cost real time, each with what to change. */
#include "analysis/tables/files.h"

#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MANY_ACCESSES = 500, /* on one rank */
    MANY_METADATA_CALLS = 200,
    MANY_FILES = 256,
    PAGE_BYTES = 4096,
    SMALL_BYTES = 256 << 10, /* well under a stripe of a parallel file system */
};

/* One stall of a disk is no pattern. */
static bool matters(const struct profile *profile, double stake_s)
{
    return stake_s >= 0.05 && profile_stake_matters(profile, stake_s);
}

static double ranks_of(const struct file_group *group)
{
    return fmax(1, fmax(group->owners, group->most_sharers));
}

/* What PART_S, which is summed over ranks, comes to on the slowest of them. */
static double on_slowest(const struct file_group *group, double part_s)
{
    const struct spread *time_s = &group->sums.time_s;
    return time_s->sum > 0 ? time_s->max * part_s / time_s->sum : 0;
}

/* "WHAT, from dump at io.c:12. ADVICE" Frees WHAT. */
static void report(struct profile *profile, const char *kind, double stake_s,
                   const struct frame *line, char *what, const char *advice)
{
    char *phrase = line ? frame_phrase(line) : NULL;
    profile_add_finding(
        profile,
        (struct finding){kind, .where = line, .stake_s = fmin(stake_s, profile->working_s)},
        "%s%s%s. %s", what, phrase ? ", from " : "", phrase ? phrase : "", advice);
    free(phrase);
    free(what);
}

static bool is_through(const struct file_caller *caller, const char *library)
{
    return caller->library && strstr(basename(caller->library), library);
}

static const char *collective_advice(const struct file_caller *caller)
{
    if (is_through(caller, "libpnetcdf"))
        return "Use the collective calls, whose names end in _all, as ncmpi_put_vara_all does.";
    if (is_through(caller, "libnetcdf"))
        return "Make them collective, with nc_var_par_access(file, variable, NC_COLLECTIVE).";
    if (is_through(caller, "hdf5") && caller->line && caller->line->python)
        return "Make them collective: in h5py, put the access inside `with dataset.collective:`.";
    if (is_through(caller, "hdf5"))
        return "Make them collective: give H5Dwrite or H5Dread a transfer list that has "
               "H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE).";
    return "Make them collective: describe each rank's part with MPI_File_set_view, and move it in "
           "one MPI_File_write_all or MPI_File_read_all.";
}

/* Time in the MPI-IO calls that move data independently, or in those that move none. */
struct mpi_io {
    double independent_s; /* summed over ranks */
    double metadata_s;    /* on the quickest rank, since the others may only have waited */
    uint64_t metadata_calls;
    double in_files_s; /* in the system calls below any of MPI's; summed over ranks */
};

static struct mpi_io sum_mpi_io(const struct profile *profile)
{
    struct mpi_io sums = {0};
    for (const struct call_row *row = profile->calls; row < profile->calls + profile->call_count;
         row++) {
        const struct mpi_call_info *info = mpi_call_info(row->call);
        if (info->kind != KIND_FILE)
            continue;
        if (!strstr(info->name, "read") && !strstr(info->name, "write")) {
            sums.metadata_s += row->totals.time_s.min;
            sums.metadata_calls += row->totals.calls;
        } else if (!(info->traits & IS_COLLECTIVE))
            sums.independent_s += row->totals.time_s.sum;
    }
    for (size_t i = 0; i < profile->file_count; i++)
        sums.in_files_s += profile->files[i].in_mpi_s;
    return sums;
}

static const char *pattern_word(const struct file_row *file, const struct file_traffic *traffic)
{
    enum file_pattern pattern = file_pattern_of(file, traffic);
    return pattern == PATTERN_STRIDED     ? "strided "
           : pattern == PATTERN_SCATTERED ? "scattered "
                                          : "";
}

/* MPI_OVERHEAD is how much longer MPI's calls took than the system calls in them. */
static bool find_independent(struct profile *profile, const struct file_group *group,
                             double mpi_overhead)
{
    const struct file_row *file = &group->sums;
    bool writes =
        file->written.time_s >= file->read.time_s || file->written.bytes >= file->read.bytes;
    const struct file_traffic *traffic = writes ? &file->written : &file->read;
    double stake_s = on_slowest(group, file->independent_s) * mpi_overhead;
    if (group->most_sharers < 2 || (double)traffic->calls < MANY_ACCESSES * ranks_of(group) ||
        traffic->bytes / traffic->calls >= SMALL_BYTES || !matters(profile, stake_s))
        return false;
    report(profile, "independent_io", stake_s, traffic->caller.line,
           xasprintf("Independent MPI-IO: %d ranks make %" PRIu64
                     " separate %s%s of about %s %s %s",
                     group->most_sharers, traffic->calls, pattern_word(file, traffic),
                     writes ? "writes" : "reads",
                     text_bytes((double)traffic->bytes / (double)traffic->calls).text,
                     writes ? "to" : "of", file->path),
           collective_advice(&traffic->caller));
    return true;
}

static bool find_strided_writes(struct profile *profile, const struct file_group *group)
{
    const struct file_row *file = &group->sums;
    const struct file_traffic *written = &file->written;
    double stake_s = on_slowest(group, written->time_s);
    /* How a collective call lays out its writes is MPI's choice, and not the program's. */
    if (file->in_mpi_s - file->independent_s > file->time_s.sum / 2)
        return true;
    if (!*pattern_word(file, written) || (double)written->runs < MANY_ACCESSES * ranks_of(group) ||
        written->bytes / written->runs >= SMALL_BYTES || !matters(profile, stake_s))
        return false;
    report(profile, "strided_writes", stake_s, written->caller.line,
           xasprintf("Small %swrites: %" PRIu64 " pieces of about %s go to separate places in %s",
                     pattern_word(file, written), written->runs,
                     text_bytes((double)written->bytes / (double)written->runs).text, file->path),
           group->most_sharers > 1
               ? "Give each rank one contiguous part of the file, or let MPI gather the pieces, "
                 "with MPI_File_set_view and MPI_File_write_all."
               : "Put the data in the file's order in memory, and write it in one call.");
    return true;
}

/* Smaller ones are a flood of tiny writes. */
static bool find_small_writes(struct profile *profile, const struct file_group *group)
{
    const struct file_traffic *written = &group->sums.written;
    double stake_s = on_slowest(group, written->time_s);
    if ((double)written->calls < 10 * MANY_ACCESSES * ranks_of(group) ||
        written->buffered > written->calls / 2 || !matters(profile, stake_s))
        return false;
    uint64_t bytes = written->bytes / written->calls;
    if (bytes < TINY_ACCESS_BYTES || bytes >= PAGE_BYTES)
        return false;
    report(profile, "small_writes", stake_s, written->caller.line,
           xasprintf("Small writes: %" PRIu64 " system calls of about %s each go to %s",
                     written->calls, text_bytes((double)bytes).text, group->sums.path),
           "Gather them into 1 MiB or more: fwrite after setvbuf in C, open(..., buffering=1<<20) "
           "in Python, or GFORTRAN_UNFORMATTED_BUFFER_SIZE=1048576, and no flush in between.");
    return true;
}

static bool find_shared_read(struct profile *profile, const struct file_group *group)
{
    const struct file_row *file = &group->sums;
    double ranks = profile->compute_s.count, stake_s = on_slowest(group, file->read.time_s);
    if (ranks < 2 || group->most_sharers < 0.9 * ranks || !file->read_extent ||
        (double)file->read_once < 0.8 * ranks * (double)file->read_extent ||
        file_pattern_of(file, &file->read) != PATTERN_SEQUENTIAL || !matters(profile, stake_s))
        return false;
    report(profile, "all_read_one_file", stake_s, file->read.caller.line,
           xasprintf("Every rank reads the same data: %d ranks read %s in all, although they use "
                     "only %s of %s",
                     group->most_sharers, text_bytes((double)file->read.bytes).text,
                     text_bytes((double)file->read_extent).text, file->path),
           "Read it on one rank and send it with MPI_Bcast, or let each read only its part. With "
           "no change to the code, copy it to each node's own disk first, as sbcast does.");
    return true;
}

static bool find_file_per_rank(struct profile *profile, const struct file_group *group)
{
    const struct file_row *file = &group->sums;
    double ranks = profile->compute_s.count;
    if (ranks < 2 || group->most_sharers != 1 || group->files < MANY_FILES ||
        !file->written.bytes || (!group->holds_group && group->owners < 0.9 * ranks))
        return false;
    /* Large files would take as long to write if they were one. */
    bool are_small = file->written.bytes / (file->opens ? file->opens : 1) < SMALL_BYTES;
    double stake_s = (are_small ? file->time_s.sum : file->other_s) / ranks;
    if (!matters(profile, stake_s))
        return false;
    report(profile, "file_per_rank", stake_s, file_main_line(file),
           xasprintf("Each rank writes files of its own: %s, %s in all", file->path,
                     text_bytes((double)file->written.bytes).text),
           "Making a file costs more the more ranks do it. Write one shared file through MPI-IO or "
           "parallel HDF5, or fewer files: amr.plot_nfiles in AMReX, -fileHandler collated in "
           "OpenFOAM.");
    return true;
}

static void find_name_calls(struct profile *profile)
{
    const struct name_calls *names = &profile->name_calls;
    double stake_s = names->time_s.max;
    if (matters(profile, stake_s) &&
        (double)names->calls * stake_s / names->time_s.sum >= MANY_METADATA_CALLS)
        report(profile, "file_metadata", stake_s, names->caller.line,
               xasprintf("The time is spent on metadata, not on data: %" PRIu64
                         " calls such as stat, mkdir and unlink look up, make or remove file names",
                         names->calls),
               "Do that once, and on one rank. If they are searches for modules, shorten the "
               "search path, or copy the modules to each node's own disk.");
}

static void find_metadata(struct profile *profile, const struct file_group *groups, size_t count,
                          const struct mpi_io *mpi)
{
    const double slow_call_s = 0.005;
    double ranks = profile->compute_s.count, sum_s = 0, worst_s = 0, stake_s = 0;
    const struct file_row *worst = NULL;
    uint64_t opens = 0, syncs = 0;
    for (const struct file_group *group = groups; group < groups + count; group++) {
        const struct file_row *file = &group->sums;
        double calls = (double)(file->opens + file->syncs + file->renames), time_s = file->other_s;
        if (file->in_mpi_s > 0 && (double)mpi->metadata_calls >= MANY_METADATA_CALLS * ranks)
            time_s = fmax(time_s, mpi->metadata_s * ranks * file->in_mpi_s / mpi->in_files_s);
        else if (calls < MANY_METADATA_CALLS * ranks_of(group))
            time_s = fmin(time_s, calls * slow_call_s); /* one long close is the data's time */
        opens += file->opens;
        syncs += file->syncs;
        sum_s += time_s;
        if (time_s > worst_s) {
            worst = file;
            worst_s = time_s;
            stake_s = time_s / ranks_of(group);
        }
    }
    stake_s = fmax(stake_s, sum_s / ranks);
    if (!worst || opens + syncs + mpi->metadata_calls < MANY_METADATA_CALLS ||
        !matters(profile, stake_s))
        return;
    report(profile, "file_metadata", stake_s, worst->other_caller.line,
           xasprintf("The time is spent on metadata and flushes, not on data: %" PRIu64
                     " opens and %" PRIu64 " flushes, mostly of %s",
                     opens, syncs, worst->path),
           is_through(&worst->other_caller, "hdf5")
               ? "Flush once, at the end, and write a few large datasets in place of many."
               : "Keep files open, and flush or sync only where a restart needs it.");
}

void files_find_faults(struct profile *profile, const struct merged_table *merged)
{
    (void)merged;
    if (!matters(profile, profile->io_s.max))
        return;
    struct mpi_io mpi = sum_mpi_io(profile);
    size_t count;
    struct file_group *groups = file_groups_make(profile, &count);
    double independent_s = 0;
    for (size_t i = 0; i < count; i++)
        independent_s += groups[i].sums.independent_s;
    double mpi_overhead = independent_s > 0 ? fmax(1, mpi.independent_s / independent_s) : 1;

    bool has_many_files = false;
    for (const struct file_group *group = groups; group < groups + count; group++) {
        if (*group->sums.path != '/') /* those that there was no room for have nothing in common */
            continue;
        if (find_file_per_rank(profile, group))
            has_many_files = true;
        else if (!find_shared_read(profile, group) &&
                 !find_independent(profile, group, mpi_overhead) &&
                 !find_strided_writes(profile, group))
            find_small_writes(profile, group);
    }
    if (!has_many_files)
        find_metadata(profile, groups, count, &mpi);
    find_name_calls(profile);
    file_groups_free(groups, count);
}
