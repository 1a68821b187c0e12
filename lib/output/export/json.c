/* A profile, or a comparison of several, as JSON. Scripts rely on the keys: only ever add. */
#include "output/export/export.h"

#include "analysis/merge/compare.h"
#include "output/export/findings_json.h"

json_t *findings_to_json(const struct finding *findings, size_t count)
{
    return table_to_json(findings_list(findings, count));
}

json_t *efficiency_to_json(const struct profile *profile)
{
    if (!profile || !profile->efficiency.measured)
        return json_null();
    json_t *rows = table_to_json(profile_list(profile, &efficiency_table, IN_JSON, 1));
    json_t *row = json_incref(json_array_get(rows, 0));
    json_decref(rows);
    return row;
}

static void put_texts(struct json_stream *json, const char *key, char *const *texts, size_t count)
{
    json_stream_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_stream_text(json, NULL, texts[i]);
    json_stream_close(json, ']');
}

static void put_table(struct json_stream *json, const struct profile *profile,
                      const struct profile_table *type, const char *key)
{
    struct data_table table = profile_list(profile, type, IN_JSON, SIZE_MAX);
    if (!type->one_row)
        table_write_json(json, key, table);
    else if (!table.count)
        json_stream_text(json, key, NULL);
    else {
        json_stream_open(json, key, '{');
        table_write_json_members(json, table);
        json_stream_close(json, '}');
    }
    table_clear(&table);
}

int export_json(FILE *out, const struct export_source *source, struct error *err)
{
    (void)err;
    const struct profile *profile = source->profile;
    struct json_stream *json = &(struct json_stream){.out = out};
    json_stream_open(json, NULL, '{');
    table_write_json_members(json, profile_overview(profile));
    json_stream_ranks(json, "missing_ranks", &profile->missing);
    json_stream_ranks(json, "incomplete_ranks", &profile->cut_short);
    json_stream_count(json, "traffic_pairs", profile->traffic.all_links);
    put_texts(json, "notes", profile->notes, profile->note_count);
    table_write_json(json, "findings", findings_list(profile->findings, profile->finding_count));
    for (const struct profile_table *const *type = profile_tables; *type; type++)
        if ((*type)->key)
            put_table(json, profile, *type, (*type)->key);
    json_stream_close(json, '}');
    return 0;
}

static void put_compared_run(struct json_stream *json, const struct compared_run *run)
{
    static const struct column columns[] = {
        {"working_s", NULL, FIELD(struct compared_run, working_s)},
        {"speedup", NULL, FIELD(struct compared_run, speedup)},
        {"efficiency", NULL, FIELD(struct compared_run, efficiency)},
        {"cores", NULL, FIELD(struct compared_run, facts.cores)},
        {"computation", NULL, FIELD(struct compared_run, limit.computation)},
        {"limited_by", NULL, FIELD(struct compared_run, limit.factor)},
        {"limited_at", NULL, FIELD(struct compared_run, limit.place)},
        {0}};
    json_stream_open(json, NULL, '{');
    table_write_json_members(json, profile_overview(run->profile));
    table_write_json_members(json, (struct data_table){columns, ROWS(run, 1)});
    put_table(json, run->profile, &efficiency_table, "factors");
    json_stream_close(json, '}');
}

static void put_compared_row(struct json_stream *json, const struct compared_row *row, size_t runs)
{
    json_stream_open(json, NULL, '{');
    json_stream_text(json, "kind", row->kind);
    json_stream_text(json, "name", row->name);
    json_stream_open(json, row->unit == UNIT_SECONDS ? "time_s" : "value", '[');
    for (size_t run = 0; run < runs; run++)
        if (row->cells[run].present)
            json_stream_figure(json, NULL, row->cells[run].value);
        else
            json_stream_text(json, NULL, NULL);
    json_stream_close(json, ']');
    json_stream_open(json, "calls", '[');
    for (size_t run = 0; run < runs; run++)
        json_stream_count(json, NULL, row->cells[run].calls);
    json_stream_close(json, ']');
    json_stream_close(json, '}');
}

void export_json_comparison(FILE *out, const struct run_comparison *comparison)
{
    struct json_stream *json = &(struct json_stream){.out = out};
    json_stream_open(json, NULL, '{');
    json_stream_open(json, "runs", '[');
    for (size_t i = 0; i < comparison->run_count; i++)
        put_compared_run(json, &comparison->runs[i]);
    json_stream_close(json, ']');
    json_stream_open(json, "rows", '[');
    for (size_t i = 0; i < comparison->row_count; i++)
        put_compared_row(json, &comparison->rows[i], comparison->run_count);
    json_stream_close(json, ']');
    put_texts(json, "regressions", comparison->regressions, comparison->regression_count);
    json_stream_close(json, '}');
}
