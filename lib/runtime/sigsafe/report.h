#ifndef RANKWISE_RUNTIME_SIGSAFE_REPORT_H
#define RANKWISE_RUNTIME_SIGSAFE_REPORT_H
enum cause_kind { CAUSE_ABORT, CAUSE_ASSERTION };
void report_explain_abort(enum cause_kind kind, const char *message);
#endif
