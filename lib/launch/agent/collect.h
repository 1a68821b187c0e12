/* collect.h: running collect-job at the end of a launch. */
#ifndef RANKWISE_LAUNCH_AGENT_COLLECT_H
#define RANKWISE_LAUNCH_AGENT_COLLECT_H

/* Write the report of the run in FOLDER. STATUS is the launch's, or -1 if that is not known.
 * Returns what to print, for the caller to free: the verdict, how to get it if it took longer than
 * TIMEOUT_S, or "" if another process has printed it already. */
char *run_collect_job(const char *folder, int status, double timeout_s);

/* The same for a run that goes on, and whose final verdict is still to be printed. */
char *run_describe_job(const char *folder, double timeout_s);

#endif
