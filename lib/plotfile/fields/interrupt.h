/* interrupt.h: a draft is hidden and may be huge, so Ctrl-C or a time limit must not leave it. */
#ifndef RANKWISE_PLOTFILE_FIELDS_INTERRUPT_H
#define RANKWISE_PLOTFILE_FIELDS_INTERRUPT_H

struct error;
struct output;

/* For main, before any other thread starts: on SIGINT, SIGTERM or SIGHUP, remove the drafts and
 * then die of that signal. */
void interrupt_watch(void);

/* A signal waits between these two, so that a draft can be made and added in one step. */
void interrupt_hold(void);
void interrupt_allow(void);

/* PATH must stay valid between these two. */
void interrupt_add_draft(const char *path);
void interrupt_forget_draft(const char *path);

/* output_open for a draft; and, by whether STATUS is 0, output_commit or output_discard. */
int interrupt_open_output(struct output *output, const char *path, struct error *err);
int interrupt_end_output(struct output *output, int status, struct error *err);

#endif
