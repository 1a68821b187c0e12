#include "analysis/profile/finding.h"

#include "common/memory.h"

#include <stdlib.h>

struct finding finding_copy(const struct finding *finding)
{
    struct finding copy = *finding;
    copy.text = xstrdup(finding->text);
    copy.ranks = (struct rankset){0};
    rankset_add_all(&copy.ranks, &finding->ranks);
    return copy;
}

void findings_free(struct finding *findings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(findings[i].text);
        rankset_clear(&findings[i].ranks);
    }
    free(findings);
}
