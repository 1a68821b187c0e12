/* interrupt.h: a draft is hidden and may be huge, so Ctrl-C or a time limit must not leave it. */
#ifndef RANKWISE_CONVERT_INTERRUPT_H
#define RANKWISE_CONVERT_INTERRUPT_H

/* For main, before any other thread starts: on SIGINT, SIGTERM or SIGHUP, remove the drafts and
 * then die of that signal. */
void interrupt_watch(void);

/* PATH must stay valid between these two. */
void interrupt_add_draft(const char *path);
void interrupt_forget_draft(const char *path);

#endif
