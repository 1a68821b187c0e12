#include "../../../support/unit.h"

#include "common/memory.h"
#include "output/report/html.h"
#include "output/table/table.h"

#include <math.h>
#include <stdlib.h>

struct job {
    const char *name, *token;
    int32_t rank;
    bool done;
    double time_s;
    struct spread bytes;
    struct rankset ranks;
};

static const struct column columns[] = {
    {"name", "Name", FIELD(struct job, name)},
    {NULL, "token", FIELD(struct job, token), .only = IN_HTML},
    {"rank", "Rank", FIELD(struct job, rank), UNIT_RANK, .width = 4},
    {"done", NULL, FIELD(struct job, done)},
    {"time_s", "Time", FIELD(struct job, time_s), UNIT_SECONDS},
    {"bytes", "Peak", FIELD(struct job, bytes), UNIT_BYTES},
    {"ranks", "Ranks", FIELD(struct job, ranks)},
    {0}};

static const struct job jobs[] = {
    {"=a,\"<b>\"\033", "abc", 0, true, 0.5, {1, 2, 2048}, {&(struct rank_range){1, 2}, 1}},
    {NULL, NULL, -1, false, NAN},
    {"left out"},
};

/* Two of the jobs in that format, for the caller to free. */
static char *rendered(enum table_format format)
{
    struct data_table table = {columns, ROWS(jobs, COUNT_OF(jobs)), .most = 2};
    table_cut(&table);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (format == IN_TEXT)
        table_print(out, table);
    else if (format == IN_CSV)
        table_write_csv(out, table);
    else if (format == IN_HTML)
        html_put_table(out, table, NULL);
    else
        table_write_json(&(struct json_stream){out}, NULL, table);
    fclose(out);
    return text;
}

static void one_description_gives_every_format(void **state)
{
    (void)state;
    static const struct {
        enum table_format format;
        const char *text;
    } cases[] = {
        {IN_TEXT, "Rank      Time      Peak  Name       Ranks\n"
                  "   0    500 ms   2.0 KiB  =a,\"<b>\"?  1-2\n"
                  "   -         -         -  -\n"
                  "  (1 more with --all)\n"},
        {IN_CSV, "name,rank,done,time_s,bytes_min,bytes_avg,bytes_max,ranks\n"
                 "\"'=a,\"\"<b>\"\"\033\",0,true,0.5,1,2,2048,1-2\n"
                 ",,false,,0,0,0,\n"},
        {IN_JSON, "{\"name\": \"=a,\\\"<b>\\\"\\u001B\", \"rank\": 0, \"done\": true, \"time_s\": "
                  "0.5,"},
        {IN_JSON, "\"bytes\": {\"min\": 1, \"avg\": 2, \"max\": 2048},"},
        {IN_JSON, "\"ranks\": [1, 2]}"},
        {IN_JSON, "{\"name\": null, \"rank\": null, \"done\": false, \"time_s\": null,"},
        {IN_HTML, "<td class=t>=a,&#34;&#60;b&#62;&#34; <td class=t>[masked]<td data-v=0>0"
                  "<td data-v=0.5>500 ms<td data-v=2048>2.0 KiB<td class=t>ranks 1-2\n"},
        {IN_HTML, "These are 2 of 3 rows."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = rendered(cases[i].format);
        assert_contains(text, cases[i].text);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_description_gives_every_format)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
