/* request.h: what run-job does with a config. */
#ifndef RANKWISE_JOBS_SUBMIT_REQUEST_H
#define RANKWISE_JOBS_SUBMIT_REQUEST_H

#include <stdbool.h>

struct config;
struct error;

enum request_mode { SUBMIT, LOCAL, DRY_RUN };

struct request {
    enum request_mode mode;
    bool wait, unchecked;
    bool force;      /* run a sweep's finished cases too */
    const char *run; /* the run's name, or NULL */
};

/* Each takes ownership of CONFIG, and returns the exit status to end with, or -1. Results go to
 * stdout and remarks to stderr. */
int request_job(struct config *config, const struct request *request, struct error *err);
int request_sweep(struct config *config, const struct request *request, struct error *err);

#endif
