/* settings.c: the list of keys, and those that say what to write and how to run. */
#include "solver/settings_parts.h"

#include "common/memory.h"
#include "solver/boxes.h"
#include "solver/checkpoint.h"

#include <stdlib.h>

#ifndef HEAT_INIT_SNAN
#define HEAT_INIT_SNAN false
#endif

static const int64_t most_steps = 1000000000000000;

// clang-format off
static const char *const known_keys[] = {
    "dim", "n_cell", "prob_lo", "prob_hi", "diffusivity", "dt", "allow_unstable_dt", "nsteps",
    "bc_lo", "bc_hi", "bc_lo_value", "bc_hi_value",
    "init", "init_base", "init_amplitude", "init_width", "init_center",
    "init_file", "init_variable",
    "plot_int", "plot_file", "plot_nfiles", "max_grid_size",
    "chk_int", "chk_file", "chk_signal", "restart",
    "device", "kernel", "overlap", "amrex.use_gpu_aware_mpi", "amrex.verbose", "amrex.v",
    "amrex.fpe_trap_invalid", "amrex.fpe_trap_zero", "amrex.fpe_trap_overflow",
    "amrex.init_snan", "amrex.signal_handling", "amrex.throw_exception",
    "tiny_profiler.enabled", "tiny_profiler.output_file", "tiny_profiler.print_threshold",
    "tiny_profiler.device_synchronize_around_region",
};
// clang-format on

static struct config *load_yaml(const char *path, struct error *err)
{
    struct config *root = config_read_yaml(path, err);
    if (!root)
        return NULL;
    const struct config *solver = config_child(root, "solver");
    struct config *keys = NULL;
    if (!solver)
        error_set(err, "%s: there is no 'solver:' mapping to hold the solver's keys", path);
    else if (solver->absent)
        keys = config_create(CONFIG_MAP, solver->file, solver->line);
    else if (solver->kind != CONFIG_MAP)
        config_error(solver, err, "must be a mapping of keys to values");
    else
        keys = config_copy(solver);
    config_destroy(root);
    return keys;
}

static struct config *load(const char *path, int dim, int count, char *const *overrides,
                           struct error *err)
{
    struct config *keys = !path                  ? config_create(CONFIG_MAP, "command line", 0)
                          : config_is_yaml(path) ? load_yaml(path, err)
                                                 : config_read_inputs(path, dim, err);
    if (keys && config_override(keys, count, overrides, err) < 0) {
        config_destroy(keys);
        return NULL;
    }
    return keys;
}

struct config *settings_load(const char *path, int count, char *const *overrides, struct error *err)
{
    struct config *keys = load(path, 3, count, overrides, err);
    int64_t dim = 3;
    /* An inputs file may have lines under `#if AMREX_SPACEDIM == 2`. */
    if (keys && config_integer(config_find(keys, "dim"), 1, 3, &dim, err) == 0 && dim != 3) {
        config_destroy(keys);
        keys = load(path, (int)dim, count, overrides, err);
    }
    return keys;
}

static int read_schedule(struct schedule *schedule, const struct config *keys, const char *stem,
                         const char *file_key, const char *interval_key, struct error *err)
{
    const char *folder = getenv("RANKWISE_RUN_DIR");
    bool in_job = folder && *folder;
    snprintf(schedule->prefix, sizeof schedule->prefix, "%s%s%s", in_job ? folder : "",
             in_job ? "/" : "", stem);
    if (settings_path(keys, file_key, schedule->prefix, err) < 0)
        return -1;
    return config_integer(config_find(keys, interval_key), -most_steps, most_steps,
                          &schedule->interval, err);
}

static int read_checkpoints(struct settings *settings, const struct config *keys, struct error *err)
{
    static const char *const names[] = {"none", "USR1", "USR2", "TERM", "XCPU", "URG", NULL};
    static const int numbers[] = {0, SIGUSR1, SIGUSR2, SIGTERM, SIGXCPU, SIGURG};
    if (read_schedule(&settings->checkpoints, keys, "chk", "chk_file", "chk_int", err) < 0)
        return -1;
    const struct config *node = config_find(keys, "chk_signal");
    bool wanted = settings->checkpoints.interval > 0;
    sigemptyset(&settings->stop_signals);
    if (!node && checkpoint_check_support(err) == 0) {
        sigaddset(&settings->stop_signals, SIGUSR1);
        sigaddset(&settings->stop_signals, SIGUSR2);
    }
    for (size_t i = 0; i < config_length(node); i++) {
        int choice = 0;
        if (config_choice(config_item(node, i), names, &choice, err) < 0)
            return -1;
        if (numbers[choice]) {
            sigaddset(&settings->stop_signals, numbers[choice]);
            wanted = true;
        }
    }
    return wanted ? checkpoint_check_support(err) : 0;
}

static int read_boxes(struct settings *settings, const struct config *keys, struct error *err)
{
    const struct problem *problem = &settings->problem;
    int64_t *size = settings->max_grid_size;
    size[0] = size[1] = size[2] = problem->dim == 3 ? 64 : 512;
    settings->plot_file_count = 64;
    if (settings_integers(keys, "max_grid_size", problem->dim, size, err) < 0 ||
        config_integer(config_find(keys, "plot_nfiles"), 1, 99999, &settings->plot_file_count,
                       err) < 0)
        return -1;
    const struct config *node = config_find(keys, "max_grid_size");
    if (settings->plots.interval > 0 && boxes_count(&problem->domain, size) > MOST_BOXES)
        return config_error(node ? node : keys, err,
                            "a plotfile would have more than %d boxes; raise max_grid_size",
                            MOST_BOXES);
    return 0;
}

static int read_method(struct settings *settings, const struct config *keys, struct error *err)
{
    const char *names[8] = {"auto"};
    for (int index = 0; kernel_available(index); index++)
        names[index + 1] = kernel_available(index)->name;
    int choice = 0;
    if (config_choice(config_find(keys, "kernel"), names, &choice, err) < 0)
        return -1;
    struct field_options *options = &settings->field;
    snprintf(options->kernel, sizeof options->kernel, "%s", choice ? names[choice] : "");

    const struct config *node = config_find(keys, "overlap");
    bool overlap = false;
    if (config_boolean(node, &overlap, err) < 0)
        return -1;
    if (node)
        options->overlap = overlap ? OVERLAP_ALWAYS : OVERLAP_NEVER;
    return 0;
}

static int read_device(struct settings *settings, const struct config *keys, struct error *err)
{
    static const char *const names[] = {"cpu", "gpu", NULL};
    const struct debugging *debugging = &settings->debugging;
    int choice = 0;
    int status = config_choice(config_find(keys, "device"), names, &choice, err);
    settings->field.for_gpu = choice == 1;
    settings->gpu.check_finite =
        debugging->trap_invalid || debugging->trap_zero || debugging->trap_overflow;
    return status;
}

static int read_switches(struct settings *settings, const struct config *keys, struct error *err)
{
    struct debugging *debugging = &settings->debugging;
    const struct {
        const char *key;
        bool *value, standard;
    } switches[] = {
        {"amrex.fpe_trap_invalid", &debugging->trap_invalid, false},
        {"amrex.fpe_trap_zero", &debugging->trap_zero, false},
        {"amrex.fpe_trap_overflow", &debugging->trap_overflow, false},
        {"amrex.init_snan", &settings->field.poison, HEAT_INIT_SNAN},
        {"amrex.signal_handling", &debugging->signal_handling, true},
        {"amrex.throw_exception", &debugging->throw_exception, false},
        {"amrex.use_gpu_aware_mpi", &settings->gpu.aware_mpi, false},
        {"tiny_profiler.device_synchronize_around_region", &settings->gpu.synchronise, false},
        {"tiny_profiler.enabled", &settings->timers.enabled, true},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        *switches[i].value = switches[i].standard;
        if (config_boolean(config_find(keys, switches[i].key), switches[i].value, err) < 0)
            return -1;
    }
    return 0;
}

int settings_read(struct settings *settings, const struct config *keys, struct error *err)
{
    *settings = (struct settings){.problem.diffusivity = 1, .last_step = 10, .verbosity = 1};
    if (read_switches(settings, keys, err) < 0 ||
        config_check_keys(keys, known_keys, COUNT_OF(known_keys), err) < 0 ||
        config_integer(config_find(keys, "nsteps"), 0, most_steps, &settings->last_step, err) < 0 ||
        config_integer(config_find(keys, "amrex.v"), 0, INT_MAX, &settings->verbosity, err) < 0 ||
        config_integer(config_find(keys, "amrex.verbose"), 0, INT_MAX, &settings->verbosity, err) <
            0 ||
        settings_path(keys, "tiny_profiler.output_file", settings->timers.path, err) < 0 ||
        config_number(config_find(keys, "tiny_profiler.print_threshold"),
                      &settings->timers.other_percent, err) < 0 ||
        read_method(settings, keys, err) < 0 || read_device(settings, keys, err) < 0 ||
        read_schedule(&settings->plots, keys, "plt", "plot_file", "plot_int", err) < 0 ||
        read_checkpoints(settings, keys, err) < 0 ||
        settings_read_source(settings, keys, err) < 0 ||
        settings_read_problem(settings, keys, err) < 0)
        return -1;
    return read_boxes(settings, keys, err);
}
