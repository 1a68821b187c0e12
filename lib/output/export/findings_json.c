#include "output/export/findings_json.h"

#include "analysis/symbols/symbols.h"
#include "common/json.h"

static json_t *where_json(const struct frame *where)
{
    if (!where)
        return json_null();
    return json_pack("{so so so so}", "function", json_text(where->function), "file",
                     json_text(where->file), "line",
                     where->line ? json_integer(where->line) : json_null(), "module",
                     json_text(where->module));
}

json_t *findings_to_json(const struct finding *findings, size_t count)
{
    json_t *list = json_array();
    for (const struct finding *item = findings; item < findings + count; item++)
        json_array_append_new(
            list, json_pack("{ss so so so so}", "kind", item->kind, "text", json_text(item->text),
                            "ranks", rankset_json(&item->ranks), "where", where_json(item->where),
                            "stake_s", item->stake_s > 0 ? json_real(item->stake_s) : json_null()));
    return list;
}
