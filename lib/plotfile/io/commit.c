/* commit.c: finishing a draft, and giving it its name. */
#include "plotfile/io/draft.h"

#include "common/aside.h"
#include "common/error.h"

#include <stdlib.h>

int draft_commit(struct plotfile_draft *draft, FILE *ranges, struct error *err)
{
    if (!draft->path)
        return error_set(err, "%s: only its creator commits a draft, and once", draft->folder);
    if (!draft->mesh->variable_count && draft_write_empty_records(draft, err) < 0)
        return -1;
    if (draft_write_headers(draft, ranges, err) < 0 || file_set_aside(draft->path, err) < 0)
        return -1;
    if (rename(draft->folder, draft->path) < 0)
        return error_system(err, "writing %s", draft->path);
    free(draft->path);
    draft->path = NULL;
    return 0;
}

int plotfile_draft_commit(struct plotfile_draft *draft, const struct plotfile_range *ranges,
                          struct error *err)
{
    size_t count = 0;
    for (int level = 0; level < draft->mesh->level_count; level++)
        count += draft->mesh->levels[level].box_count * draft->mesh->variable_count;
    FILE *stream = fmemopen((void *)ranges, count * sizeof *ranges, "r");
    if (!stream)
        return error_system(err, "writing %s", draft->folder);
    int status = draft_commit(draft, stream, err);
    fclose(stream);
    return status;
}
