/* CUDA's tools on the chosen ranks: blocking launches, compute-sanitizer and cuda-gdb. */
#include "launch/debugger/tools.h"

#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

int gpu_recording_settings(struct words *settings, struct error *err)
{
    char *library = layout_find("lib/librankwise-gpu.so", err);
    if (!library)
        return error_set(err, "this Rankwise was built without CUDA; build it with 'make CUDA=1'");
    words_add(settings, "RANKWISE_GPU=1");
    words_add(settings, "CUDA_INJECTION64_PATH=%s", library);
    free(library);
    return 0;
}

bool is_cuda_gdb(const struct debugger_plan *plan)
{
    return strstr(basename(plan->command), "cuda-gdb");
}

bool is_cudas_tool(const struct debugger_plan *plan)
{
    return plan->tool == TOOL_SANITIZER || is_cuda_gdb(plan);
}

void cuda_set_environment(const struct debugger_plan *plan)
{
    static struct words settings;
    struct error ignored;
    if (plan->gpu_sync)
        setenv("CUDA_LAUNCH_BLOCKING", "1", 1);
    /* CUPTI serves one tool at a time. */
    if (is_cudas_tool(plan) && getenv("RANKWISE_GPU")) {
        unsetenv("RANKWISE_GPU");
        unsetenv("CUDA_INJECTION64_PATH");
    } else if (!is_cudas_tool(plan) && plan->gpu_sync) {
        gpu_recording_settings(&settings, &ignored);
    }
    for (size_t i = 0; i < settings.count; i++)
        putenv(settings.items[i]);
}

void sanitizer_enter(struct words *command, const struct debugger_session *session,
                     const char *log_path)
{
    /* Through a variable, since it would expand a % in the path. */
    setenv("RANKWISE_SANITIZER_LOG", log_path, 1);
    words_append(command, "--log-file", "%q{RANKWISE_SANITIZER_LOG}", NULL);
    /* A rank may start CUDA late or never, and MPI's own probes of pointers fail by design. */
    static const char *const defaults[][2] = {{"--launch-timeout", "0"},
                                              {"--require-cuda-init", "no"},
                                              {"--report-api-errors", "no"},
                                              {"--target-processes", "all"},
                                              {"--strip-paths", "no"}};
    char *given = words_join(&session->plan->tool_arguments, " ");
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (!strstr(given, defaults[i][0])) /* It refuses an option that comes twice. */
            words_append(command, defaults[i][0], defaults[i][1], NULL);
    free(given);
    words_add_all(command, &session->plan->tool_arguments);
    words_append_argv(command, session->program);
}

/* To cuda-gdb a GPU's exceptions are signals, which common.gdb has just told it to pass over. Each
 * release has its own set. */
char *cuda_gdb_script(const struct debugger_plan *plan, bool attended)
{
    enum { TIMEOUT_S = 60 };
    char *ask[] = {(char *)plan->command, "-nx", "-batch", "-ex", "info signals", NULL};
    char *answer = process_output(ask, TIMEOUT_S), *cursor = answer;
    struct words names = {0};
    for (char *line; answer && (line = text_next_line(&cursor));)
        if (text_starts_with(line, "CUDA_EXCEPTION_"))
            words_add(&names, "%.*s", (int)strcspn(line, " \t"), line);
    free(answer);
    char *all = words_join(&names, " "), *script = NULL;
    if (names.count && attended)
        script = xasprintf("handle %s stop print nopass\n", all);
    else if (names.count) /* A kernel cannot go on, so the rank ends as if it had aborted. */
        script = xasprintf("handle %s stop print nopass\n"
                           "define hookpost-delete\n"
                           "  catch signal %s\n"
                           "  commands\n"
                           "    rankwise-tell 5 %d\n"
                           "    rankwise-report\n"
                           "    kill\n"
                           "  end\n"
                           "end\n"
                           "hookpost-delete\n",
                           all, all, SIGABRT);
    free(all);
    words_clear(&names);
    return script;
}
