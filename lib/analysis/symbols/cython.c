#include "analysis/symbols/cython.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <unistd.h>

enum kind { CDEF, DEF, WRAPPER, GENERATOR, KINDS };

static const char *const prefixes[KINDS] = {
    [CDEF] = "__pyx_f_", [DEF] = "__pyx_pf_", [WRAPPER] = "__pyx_pw_", [GENERATOR] = "__pyx_gb_"};

/* If TEXT begins with a package, module, class or function as in "4Mesh_", what follows that. */
static const char *skip_scope(const char *text, const char **name)
{
    char *start;
    size_t length = isdigit((unsigned char)*text) ? strtoul(text, &start, 10) : 0;
    if (!length || length >= strlen(start) || start[length] != '_' || !start[length + 1])
        return NULL;
    *name = start;
    return start + length + 1;
}

static const char *skip_module(const char *text, const char *path)
{
    const char *module = basename(path), *name, *first = skip_scope(text, &name);
    size_t length = strcspn(module, ".");
    while ((text = skip_scope(text, &name)))
        if ((size_t)(text - name) == length + 1 && strncmp(name, module, length) == 0)
            return text;
    return first;
}

/* "Mesh.smooth" from "6kernel_4Mesh_2smooth". Each def but the first of its scope has a serial
 * number, so "4step_once" may be a function or a method, and only a class's capital letter tells.
 */
static char *users_name(const char *text, enum kind kind, const char *path)
{
    if (!(text = skip_module(text, path)))
        return NULL;
    char *result = xcalloc(strlen(text) + 1, 1), *end = result;
    for (const char *name, *rest; (rest = skip_scope(text, &name)); text = rest) {
        if (kind != CDEF && !isdigit((unsigned char)*rest) &&
            (kind != DEF || !isupper((unsigned char)*name)))
            break;
        end = mempcpy(end, name, (size_t)(rest - name));
        end[-1] = '.';
    }
    text += strspn(text, "0123456789");
    memcpy(end, text, strcspn(text, "."));
    return result;
}

/* NAME is relative to where Cython ran, which as a rule is the folder of the C file or one above.
 */
static const char *find_original(struct symbols *symbols, const char *generated, const char *name)
{
    for (const char *slash = generated + strlen(generated);
         *name != '/' && (slash = memrchr(generated, '/', (size_t)(slash - generated)));) {
        const char *path =
            cache_owned(symbols, xasprintf("%.*s/%s", (int)(slash - generated), generated, name));
        if (access(path, F_OK) == 0)
            return path;
    }
    return symbols_string(symbols, name);
}

static bool is_cython_source(const char *path)
{
    return text_ends_with(path, ".pyx") || text_ends_with(path, ".pxd") ||
           text_ends_with(path, ".pxi") || text_ends_with(path, ".py");
}

/* The C of each statement follows a comment that begins: "kernel.pyx":12 */
static bool find_statement(struct symbols *symbols, const struct frame *generated,
                           struct frame *frame)
{
    enum { FURTHEST = 5000 };
    const char *text;
    for (int offset = 0; offset > -FURTHEST && (text = symbols_source(symbols, generated, offset));
         offset--) {
        text += strspn(text, " ");
        const char *end =
            text_starts_with(text, "/* \"") ? strstr(text += strlen("/* \""), "\":") : NULL;
        if (!end)
            continue;
        const char *name = cache_owned(symbols, xstrndup(text, (size_t)(end - text)));
        long line = strtol(end + strlen("\":"), NULL, 10);
        if (!is_cython_source(name) || line < 1 || line > INT32_MAX)
            return false;
        frame->file = find_original(symbols, generated->file, name);
        frame->line = (int)line;
        return true;
    }
    return false;
}

void cython_translate(struct symbols *symbols, const struct binary *binary, uint64_t address,
                      struct frame *frame)
{
    if (!frame->function || !text_starts_with(frame->function, "__pyx_"))
        return;
    enum kind kind = 0;
    const char *start = NULL; /* a function of fused types has another prefix first */
    while (kind < KINDS && !(start = strstr(frame->function, prefixes[kind])))
        kind++;
    /* With lines, the function has a frame of its own beside its wrapper's. */
    if (!start || (kind == WRAPPER && frame->line))
        return;
    char *name = users_name(start + strlen(prefixes[kind]), kind, binary->path);
    if (!name)
        return;
    frame->function = cache_owned(symbols, name);
    struct frame generated = *frame;
    generated.module = binary->path;
    generated.address = address;
    /* A line of C that the user never saw would say less than the line of Python that called it. */
    if (frame->line && !is_cython_source(frame->file) &&
        !find_statement(symbols, &generated, frame)) {
        frame->file = NULL;
        frame->line = 0;
    }
}
