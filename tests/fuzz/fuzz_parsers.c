/* A libFuzzer target for the parser that FUZZ_PARSER names, and for what is done with its result.
 * Given files, the same program replays them. */
#include "fuzz_files.h"

#include "analysis/logs/backtraces.h"
#include "analysis/logs/cuda_log.h"
#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/words.h"
#include "jobs/import/import.h"
#include "jobs/results/json_path.h"
#include "jobs/results/pattern.h"
#include "jobs/spec/job.h"
#include "launch/adopt/rewrite.h"
#include "launch/debugger/control.h"
#include "output/stacks/stacks_print.h"
#include "output/verdict/crash_text.h"
#include "output/verdict/log_verdict.h"
#include "output/verdict/verdict_text.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

FILE *nowhere;

static void try_backtrace(char *text, size_t size, struct error *err)
{
    (void)err;
    struct backtraces all = {.symbols = symbols_open(NULL)};
    backtraces_parse(&all, text, size, "Backtrace.0");
    backtraces_finish(&all);
    backtraces_word(&all);
    for (size_t i = 0; i < all.groups.count; i++)
        stack_group_print(nowhere, all.groups.items[i], STACK_BRIEF);
    json_decref(stack_groups_json(&all.groups));
    struct symbols *symbols = all.symbols;
    backtraces_clear(&all);
    symbols_close(symbols);
}

static void try_log(char *text, size_t size, struct error *err)
{
    static bool has_catalogue;
    if (!has_catalogue && catalogue_add("share/messages.yaml", err) < 0)
        errx(EXIT_FAILURE, "%s", err->text);
    has_catalogue = true;
    struct symbols *symbols = symbols_open(NULL);
    struct backtraces all = {.symbols = symbols, .logs_only = true};
    backtraces_parse(&all, text, size, "job.log");
    backtraces_finish(&all);
    struct verdict *verdict = verdict_of_logs(&all);
    if (verdict) {
        verdict_word(verdict);
        backtraces_word(&verdict->evidence.backtraces);
        log_verdict_print(nowhere, verdict, STACK_BRIEF);
    }
    verdict_destroy(verdict);
    symbols_close(symbols);
}

static void try_control(char *text, size_t size, struct error *err)
{
    (void)size;
    struct control control = {0};
    control_parse(&control, text, "control", err);
    control_clear(&control);
}

static void try_cuda_log(char *text, size_t size, struct error *err)
{
    (void)size, (void)err;
    struct symbols *symbols = symbols_open(NULL);
    struct kernel_error error;
    (*text == '=' ? sanitizer_log_parse : cuda_gdb_log_parse)(&error, symbols, text);
    stack_clear(&error.stack);
    symbols_close(symbols);
}

static void try_yaml(char *text, size_t size, struct error *err)
{
    (void)size;
    struct config *config = config_parse_yaml(text, "job.yaml", err);
    if (config && config->kind == CONFIG_MAP && config_write_yaml(nowhere, config, err) == 0)
        job_destroy(job_create(config, err));
    else
        config_destroy(config);
}

static void try_inputs(char *text, size_t size, struct error *err)
{
    (void)size;
    config_destroy(config_parse_inputs(text, "inputs", 3, err));
}

static void try_batch_script(char *text, size_t size, struct error *err)
{
    (void)size;
    import_text(nowhere, text, "job.slurm", err);
}

static bool pass_over(const char *value, size_t length, void *context)
{
    (void)value, (void)length, (void)context;
    return true;
}

/* The first line is tried as a pattern and as a path, on the rest. */
static void try_result(char *text, size_t size, struct error *err)
{
    size_t length = strcspn(text, "\n"), rest = length < size ? length + 1 : size;
    text[length] = '\0';
    struct pattern *pattern = length < 60 ? pattern_compile(text, err) : NULL;
    if (pattern)
        pattern_search(pattern, text + rest, size - rest, size % 2, pass_over, NULL);
    pattern_destroy(pattern);
    json_t *root = json_parse_leniently(text + rest, size - rest, err);
    json_path_follow(root, text, err);
    json_decref(root);
}

/* A launcher's command line, a word to a line. */
static void try_launch(char *text, size_t size, struct error *err)
{
    (void)size, (void)err;
    struct words given = {0}, wrapper = {0}, command = {0};
    words_split(&given, text, "\n");
    words_add(&wrapper, "profile-ranks");
    if (given.count)
        adopt_rewrite(&command, given.items, &wrapper);
    words_clear(&given);
    words_clear(&wrapper);
    words_clear(&command);
}

static const struct {
    const char *name;
    void (*try)(char *text, size_t size, struct error *err);
} parsers[] = {
    {"profile", try_profile},     {"backtrace", try_backtrace}, {"control", try_control},
    {"yaml", try_yaml},           {"inputs", try_inputs},       {"log", try_log},
    {"slurm", try_batch_script},  {"result", try_result},       {"cuda", try_cuda_log},
    {"catalogue", try_catalogue}, {"usage", try_usage},         {"step", try_step},
    {"launch", try_launch},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *name = getenv("FUZZ_PARSER");
    size_t i = 0;
    while (name && i < COUNT_OF(parsers) && strcmp(name, parsers[i].name) != 0)
        i++;
    if (!name || i == COUNT_OF(parsers))
        errx(EXIT_FAILURE, "FUZZ_PARSER names no parser");
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    struct error err;
    char *text = memcpy(xcalloc(size + 1, 1), bytes, size);
    parsers[i].try(text, size, &err);
    free(text);
    return 0;
}
