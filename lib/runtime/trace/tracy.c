/* Streaming to Tracy's viewer, through the user's own Tracy client, built as librankwise-tracy.so.
 * That has threads and a socket, so it is loaded only on the ranks that ask. */
#include "runtime/trace/followers.h"

#include "common/sigsafe/rank_list.h"
#include "common/sigsafe/safe_text.h"
#include "runtime/core/recorder.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_PORT = 8086, LAST_PORT = 65535 };

/* Two types of Tracy's C interface. */
struct tracy_place {
    const char *name, *function, *file;
    uint32_t line, colour;
};

union tracy_zone {
    struct {
        uint32_t id;
        int32_t active;
    };
    uint64_t token;
};

static union tracy_zone (*zone_begin)(const struct tracy_place *place, int32_t active);
static void (*zone_end)(union tracy_zone zone);
static void (*shut_down)(void), (*end_zones)(void);
static struct tracy_place *places; /* by key; the viewer asks about them later */
static bool streaming;

static uint64_t begin(uint32_t key, const char *name)
{
    if (!streaming)
        return 0;
    if (!places[key].name)
        places[key] = (struct tracy_place){.name = name, .function = name, .file = ""};
    return zone_begin(&places[key], 1).token;
}

static void end(uint64_t token)
{
    if (streaming)
        zone_end((union tracy_zone){.token = token});
}

static void *shut_down_client(void *unused)
{
    shut_down();
    return unused;
}

/* The client waits for the viewer's goodbye, which never comes while a zone is open on some thread,
 * or if the viewer is stuck. */
static void send_the_rest(void)
{
    enum { TIMEOUT_S = 5 };
    pthread_t closer;
    if (recorder_segment)
        end_zones();
    streaming = false;
    /* A forked child has none of Tracy's threads to wait for. */
    if (recorder_segment && pthread_create(&closer, NULL, shut_down_client, NULL) == 0)
        pthread_timedjoin_np(closer, NULL, &(struct timespec){.tv_sec = time(NULL) + TIMEOUT_S});
}

static void *load_client(void)
{
    Dl_info ours;
    char bytes[PATH_MAX];
    struct safe_text path = safe_text_on(bytes, sizeof bytes);
    if (dladdr(&places, &ours))
        safe_put(&path, ours.dli_fname);
    path.length = basename(bytes) - bytes;
    safe_put(&path, "librankwise-tracy.so");
    return dlopen(path.bytes, RTLD_NOW | RTLD_LOCAL);
}

static void listen_on(int64_t port, void (*start_up)(void))
{
    char bytes[24];
    struct safe_text text = safe_text_on(bytes, sizeof bytes);
    safe_put_integer(&text, port);
    setenv("TRACY_PORT", text.bytes, 1);

    /* Tracy's threads inherit this mask, and so never take a signal that is the program's. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    start_up();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    recorder_warn("Tracy can connect to this node's localhost, on port", text.bytes);
}

const struct follower *tracy_follower(int32_t rank, void (*end_open_zones)(void))
{
    static const struct follower follower = {begin, end, false};
    const char *ranks = getenv("RANKWISE_TRACY_RANKS");
    if (!ranks || !rank_list_has(ranks, rank))
        return NULL;
    int64_t first_port = safe_number(getenv("RANKWISE_TRACY_PORT"));
    int64_t port = first_port > 0 ? first_port : FIRST_PORT;
    for (int32_t lower = 0; lower < rank; lower++)
        port += rank_list_has(ranks, lower);

    void *client = port <= LAST_PORT ? load_client() : NULL;
    void (*start_up)(void) = client ? dlsym(client, "___tracy_startup_profiler") : NULL;
    if (!start_up || !(places = recorder_allocate(FOLLOWER_KEYS * sizeof *places))) {
        recorder_warn("not streaming to Tracy", port > LAST_PORT
                                                    ? "there are too few ports"
                                                    : "build Rankwise with make TRACY=FOLDER");
        return NULL;
    }
    zone_begin = dlsym(client, "___tracy_emit_zone_begin");
    zone_end = dlsym(client, "___tracy_emit_zone_end");
    shut_down = dlsym(client, "___tracy_shutdown_profiler");
    listen_on(port, start_up);
    end_zones = end_open_zones;
    streaming = true;
    atexit(send_the_rest);
    return &follower;
}
