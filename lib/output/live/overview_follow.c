/* The live screen. It is redrawn in place, so that the last one stays behind on leaving. */
#include "output/live/overview_print.h"

#include "common/memory.h"
#include "common/text.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

static volatile sig_atomic_t leaving;

static void note_signal(int number)
{
    leaving |= number != SIGWINCH;
}

static size_t draw(const struct overview *overview, const char *run, size_t skip)
{
    struct winsize window = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) < 0 || !window.ws_row)
        window = (struct winsize){.ws_row = 24, .ws_col = 80};
    char *screen;
    size_t size;
    FILE *out = open_memstream(&screen, &size);
    size_t shown = overview_print(out, overview, run, skip, window.ws_row - 1, window.ws_col - 1);
    fclose(out);

    /* Clearing line by line, not the whole screen first, keeps it from flickering. */
    fputs("\033[H", stdout);
    for (char *cursor = screen, *line; (line = text_next_line(&cursor));)
        printf("%s\033[K\n", line);
    printf("%s\033[J", overview->live ? "q quit   space next page   b back " : "");
    fflush(stdout);
    free(screen);
    return shown;
}

/* The key pressed within SECONDS, or 0. */
static char wait_for_key(bool keyboard, double seconds)
{
    char key = 0;
    struct pollfd input = {.fd = keyboard ? STDIN_FILENO : -1, .events = POLLIN};
    if (poll(&input, 1, (int)MIN(seconds * 1000, 1e9)) > 0 && read(STDIN_FILENO, &key, 1) != 1)
        key = 'q';
    return key;
}

static int follow(const char *folder, const struct rankset *only, double interval_s, bool keyboard,
                  struct error *err)
{
    struct heartbeats beats = {0};
    size_t skip = 0, page = 1;
    int status = 0;
    while (!leaving && (status = heartbeats_read(&beats, folder, err)) == 0) {
        struct overview overview;
        overview_build(&overview, &beats, only);
        size_t shown = draw(&overview, basename(folder), skip);
        page = MAX(page, shown);
        /* A large job beats slowly, and reading faster only loads the file system. */
        double nap_s = MAX(interval_s, beats.count ? beats.nodes[0]->period_s : 0);
        char key = overview.live ? wait_for_key(keyboard, nap_s) : 'q';
        if (key == ' ' && skip + shown < overview.row_count)
            skip += shown;
        if (key == 'b')
            skip -= MIN(skip, page);
        leaving |= key == 'q';
        overview_clear(&overview);
    }
    heartbeats_clear(&beats);
    return status;
}

int overview_follow(const char *folder, const struct rankset *only, double interval_s,
                    struct error *err)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], note_signal);
    struct termios before;
    bool keyboard = tcgetattr(STDIN_FILENO, &before) == 0;
    if (keyboard) {
        struct termios keys = before;
        keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        keys.c_cc[VMIN] = 1;
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    int status = follow(folder, only, interval_s, keyboard, err);
    if (keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &before);
    fputs("\r\033[K", stdout);
    return status;
}
