/* The columns of the run as a whole, and of its findings. */
#include "analysis/tables/tables.h"

static struct cell unless_zero(struct cell_at at)
{
    struct cell cell = cell_of_field(at);
    return cell_number(&cell) > 0 ? cell : CELL_IS_UNKNOWN;
}

static struct cell if_recorded(struct cell_at at)
{
    const struct profile *profile = at.row;
    return profile->imported ? CELL_IS_ABSENT : cell_of_field(at);
}

/* JSON has mpi_seen to say so. */
static struct cell if_mpi(struct cell_at at)
{
    const struct profile *profile = at.row;
    return !profile->has_mpi && at.table->format == IN_CSV ? CELL_IS_ABSENT : if_recorded(at);
}

static const struct column run_columns[] = {
    {"run", NULL, FIELD(struct profile, run), .flags = COLUMN_NAME},
    {"command", NULL, FIELD(struct profile, command)},
    {"ranks", NULL, FIELD_VIA(struct profile, ranks, unless_zero)},
    {"complete", NULL, FIELD(struct profile, complete)},
    {"wall_s", NULL, FIELD(struct profile, wall_s)},
    {"mpi_seen", NULL, FIELD_VIA(struct profile, has_mpi, if_recorded)},
    {"compute_s", NULL, FIELD_VIA(struct profile, compute_s, if_recorded)},
    {"mpi_s", NULL, FIELD_VIA(struct profile, mpi_s, if_mpi)},
    {"startup_s", NULL, FIELD_VIA(struct profile, startup_s, if_mpi)},
    {"io_s", NULL, FIELD_VIA(struct profile, io_s, if_recorded)},
    {"cpu_s", NULL, FIELD_VIA(struct profile, cpu_s, if_recorded)},
    {"peak_memory_bytes", NULL, FIELD_VIA(struct profile, peak_memory_bytes, if_recorded)},
    {0}};

struct data_table profile_overview(const struct profile *profile)
{
    return (struct data_table){run_columns, ROWS(profile, 1)};
}

static struct cell where_of(struct cell_at at)
{
    const struct finding *finding = at.row;
    return (struct cell){finding->where ? CELL_OBJECT : CELL_UNKNOWN, .rows = finding->where};
}

struct bare_frame {
    struct frame frame;
};

static const struct column where_columns[] = {FRAME_KEYS(struct bare_frame, frame), {0}};

static const struct column finding_columns[] = {
    {"kind", NULL, FIELD(struct finding, kind)},
    {"text", NULL, FIELD(struct finding, text)},
    {"ranks", NULL, FIELD(struct finding, ranks)},
    {"where", NULL, COMPUTED(CELL_OBJECT, where_of), .inner = where_columns},
    {"stake_s", NULL, FIELD_VIA(struct finding, stake_s, unless_zero)},
    {0}};

struct data_table findings_list(const struct finding *findings, size_t count)
{
    return (struct data_table){finding_columns, ROWS(findings, count)};
}
