/* hang_text.h: who waits for whom, in words and as JSON. */
#ifndef RANKWISE_OUTPUT_VERDICT_HANG_TEXT_H
#define RANKWISE_OUTPUT_VERDICT_HANG_TEXT_H

#include "analysis/hang/hang.h"

#include <stdio.h>

/* One sentence, with no capital or full stop, for the caller to free. NULL if never diagnosed. */
char *hang_sentence(const struct hang *hang);
/* What to try, or NULL. The caller frees it. */
char *hang_advice(const struct hang *hang);
/* "waits in MPI_Recv from 1", "are outside MPI": to follow its ranks. The caller frees it. */
char *hang_group_doing(const struct hang_group *group);

/* The wait-for graph, a line for each group, and as a JSON array. */
void hang_print(FILE *out, const struct hang *hang);
json_t *hang_json(const struct hang *hang);

#endif
