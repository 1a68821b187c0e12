#include "analysis/attach/attach.h"
#include "common/cli.h"
#include "common/error.h"
#include "common/json.h"
#include "common/sigsafe/clock.h"
#include "common/text.h"
#include "output/live/pause_print.h"
#include "output/stacks/stacks_print.h"
#include "output/verdict/hang_text.h"

#include <err.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { OPTION_INTERVAL = 256, OPTION_FULL, OPTION_LOCALS, OPTION_THREADS, OPTION_RAW };

static const struct argp_option options[] = {
    {"job", 'j', NULL, 0, "the number is a Slurm job's id", 0},
    {"pid", 'p', NULL, 0, "the numbers are processes on this node", 0},
    {"ranks", 'r', "SET", 0, "only these ranks, such as 0,4-7", 0},
    {"count", 'c', "N", 0,
     "pause N times at random, and list the source lines that were seen most often", 0},
    {"interval", OPTION_INTERVAL, "SECONDS", 0, "the mean time between those pauses (default: 0.2)",
     0},
    {"full", OPTION_FULL, NULL, 0, "print the whole stacks, with every frame", 0},
    {"locals", OPTION_LOCALS, NULL, 0, "have gdb print the locals of one rank at each place", 0},
    {"all-threads", OPTION_THREADS, NULL, 0, "include idle workers and MPI's own threads", 0},
    {"format", 'f', "FORMAT", 0, "text or json", 0},
    {"raw", OPTION_RAW, NULL, OPTION_HIDDEN, "attach on this node, for another pause-ranks", 0},
    {0},
};

struct request {
    struct target target;
    enum target_kind kind;
    char **words;
    size_t word_count;
    int64_t count;
    double interval_s;
    bool full, locals, json, raw;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    static const char *const formats[] = {"text", "json", NULL};
    struct request *request = state->input;
    struct error err;
    switch (key) {
    case 'j':
    case 'p':
        request->kind = key == 'j' ? TARGET_JOB : TARGET_PIDS;
        break;
    case 'r':
        if (rankset_parse(&request->target.only, value, &err) < 0)
            argp_error(state, "--ranks: %s", err.text);
        break;
    case 'c':
        request->count = cli_integer(state, "--count", value, 1, 1000000);
        break;
    case OPTION_INTERVAL:
        request->interval_s = cli_number(state, "--interval", value, 0);
        break;
    case OPTION_FULL:
        request->full = true;
        break;
    case OPTION_LOCALS:
        request->locals = true;
        break;
    case OPTION_THREADS:
        request->target.all_threads = true;
        break;
    case 'f':
        request->json = cli_choice(state, "--format", value, formats);
        break;
    case OPTION_RAW:
        request->raw = true;
        break;
    case ARGP_KEY_ARGS:
        request->words = state->argv + state->next;
        request->word_count = state->argc - state->next;
        break;
    case ARGP_KEY_END:
        if (!request->words)
            argp_error(state, "name a Slurm job, an output folder, or processes");
        if (request->kind == TARGET_JOB && request->word_count > 1)
            argp_error(state, "give only one job");
        if (request->locals && (request->json || request->count))
            argp_error(state, "--locals cannot be used with --count or --format json");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "JOB\nFOLDER\nPID...",
    .doc = "Show where every rank of a running job is, and leave it running.\v"
           "If the job runs under profile-ranks or debug-ranks, the request goes through its "
           "folder, and needs no ptrace. For any other job, this command attaches to the ranks as "
           "a debugger does. The pid of a launcher, such as mpirun, stands for all its ranks.\n\n"
           "Examples:\n"
           "  pause-ranks 48213\n"
           "  pause-ranks --count 20 out",
};

static int print_raw(const struct request *request)
{
    struct processes found = {0};
    struct rankset pids = {0};
    struct error err;
    if (request->kind == TARGET_JOB)
        processes_add_job(&found, strtoll(request->words[0], NULL, 10));
    else if (rankset_parse(&pids, request->words[0], &err) < 0)
        return cli_fail(&err);
    for (int32_t pid = -1; (pid = rankset_next(&pids, pid)) >= 0;)
        processes_add_pid(&found, pid);
    signal(SIGTSTP, SIG_IGN); /* Ctrl-Z would hold a rank along with us. */
    for (size_t i = 0; i < found.count; i++)
        attach_print_stacks(stdout, found.items[i]);
    free(found.items);
    rankset_clear(&pids);
    return EXIT_SUCCESS;
}

static void print_stacks(const struct request *request, const struct snapshot *snapshot)
{
    struct stack_groups groups = {0};
    char *waits = hang_sentence(&snapshot->hang);
    snapshot_group(snapshot, &groups);
    if (request->json)
        json_print(stdout, json_pack("{so so so}", "groups", stack_groups_json(&groups), "text",
                                     json_text(waits), "waits", hang_json(&snapshot->hang)));
    for (size_t i = 0; !request->json && i < groups.count; i++) {
        stack_group_print(stdout, groups.items[i], STACK_FULL);
        putchar('\n');
    }
    stack_groups_clear(&groups);
    free(waits);
}

static int pause_once(const struct request *request, struct symbols *symbols, struct error *err)
{
    struct snapshot snapshot;
    if (snapshot_take(&snapshot, &request->target, symbols, err) < 0)
        return -1;
    snapshot_warn(&snapshot);
    if (request->full || request->json)
        print_stacks(request, &snapshot);
    else
        snapshot_print_tree(stdout, &snapshot);
    if (!request->json && hang_is_found(snapshot.hang.kind)) {
        char *waits = hang_sentence(&snapshot.hang);
        printf("\nFor the last %s, %s.\n", text_seconds(snapshot.hang.seconds).text, waits);
        free(waits);
    }
    if (request->locals)
        snapshot_print_locals(stdout, &snapshot, &request->target);
    snapshot_clear(&snapshot);
    return 0;
}

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    interrupted = number;
}

/* The job's end, or Ctrl-C, leaves the pauses so far to report. */
static int pause_often(const struct request *request, struct symbols *symbols, struct error *err)
{
    struct tally tally = {0};
    struct snapshot snapshot;
    signal(SIGINT, note_interrupt);
    srand48(clock_ns(CLOCK_REALTIME));
    for (int64_t done = 0; done < request->count && !interrupted; done++) {
        double nap_s = 2 * request->interval_s * drand48();
        nanosleep(&(struct timespec){(time_t)nap_s, (long)(fmod(nap_s, 1) * 1e9)}, NULL);
        if (snapshot_take(&snapshot, &request->target, symbols, err) < 0) {
            if (!done)
                return -1;
            warnx("stopping early: %s", err->text);
            break;
        }
        snapshot_warn(&snapshot);
        tally_add(&tally, &snapshot);
        if (request->full && !request->json)
            print_stacks(request, &snapshot);
        snapshot_clear(&snapshot);
        cli_progress("pauses", done, request->count);
    }
    cli_progress("pauses", 0, 0);
    tally_finish(&tally);
    if (request->json)
        json_print(stdout, tally_json(&tally));
    else
        tally_print(stdout, &tally, symbols);
    tally_clear(&tally);
    return 0;
}

int main(int argc, char **argv)
{
    struct request request = {.interval_s = 0.2};
    struct error err;
    cli_parse(&argp, argc, argv, 0, &request);
    if (request.raw)
        return cli_finish(print_raw(&request));
    if (target_find(&request.target, request.kind, request.words, request.word_count, &err) < 0)
        return cli_fail(&err);

    struct symbols *symbols = symbols_open(request.target.folder);
    int status = (request.count ? pause_often : pause_once)(&request, symbols, &err);
    for (size_t i = 0; status == 0 && symbols_remark(symbols, i); i++)
        warnx("%s", symbols_remark(symbols, i));
    symbols_close(symbols);
    target_clear(&request.target);
    return status < 0 ? cli_fail(&err) : cli_finish(EXIT_SUCCESS);
}
