/* run-job knows of a failure that no rank does: in the job's setup, or in its results. */
#include "analysis/verdict/rules.h"

bool rule_job_cause(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    if (verdict->evidence.job_cause)
        verdict->outcome = OUTCOME_FAILED;
    return verdict->evidence.job_cause;
}
