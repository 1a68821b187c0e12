/* exception.h: noting the exception that ends a script, while its objects still exist. */
#ifndef RANKWISE_RUNTIME_PYTHON_EXCEPTION_H
#define RANKWISE_RUNTIME_PYTHON_EXCEPTION_H

#pragma GCC visibility push(hidden)

/* A start-up task. */
void python_watch_exceptions(void);

/* This thread is about to call MPI_Abort, perhaps from an `except` block or sys.excepthook. */
void python_note_abort(void);

#pragma GCC visibility pop

#endif
