/* settings.h: all that an inputs file and the command line say. It holds no pointers, so that one
 * rank can read it and send it to the others. */
#ifndef RANKWISE_SOLVER_SETTINGS_H
#define RANKWISE_SOLVER_SETTINGS_H

#include "solver/gpu.h"
#include "solver/schedule.h"
#include "solver/timers.h"

#include <limits.h>
#include <signal.h>

struct config;
struct error;

enum shape { SHAPE_GAUSSIAN, SHAPE_MODE, SHAPE_BOX, SHAPE_UNIFORM, SHAPE_RANDOM };

struct initial {
    enum { FROM_SHAPE, FROM_PLOTFILE, FROM_CHECKPOINT } source;
    char path[PATH_MAX];
    int variable; /* of a plotfile */
    int shape;    /* an enum shape; the field is base + amplitude * shape */
    double base, amplitude, width, centre[3];
    struct moment moment;
};

struct debugging {
    bool trap_invalid, trap_zero, trap_overflow;
    bool signal_handling, throw_exception;
};

struct settings {
    struct problem problem;
    struct initial initial;
    int64_t last_step;
    struct schedule plots, checkpoints;
    int64_t max_grid_size[3], plot_file_count;
    sigset_t stop_signals;
    struct field_options field;
    struct gpu_options gpu;
    int64_t verbosity;
    struct debugging debugging;
    struct timers timers;
};

/* The keys of the file PATH, which may be NULL, with COUNT OVERRIDES. The caller destroys them. */
struct config *settings_load(const char *path, int count, char *const *overrides,
                             struct error *err);

/* Check KEYS and fill in defaults. This opens the file that the run starts from, if any. */
int settings_read(struct settings *settings, const struct config *keys, struct error *err);

#endif
