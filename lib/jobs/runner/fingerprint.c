#include "jobs/runner/fingerprint.h"

#include "common/error.h"
#include "common/file.h"
#include "common/sigsafe/hash.h"
#include "common/text.h"
#include "rundir/status/status.h"

#include <fts.h>
#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <zlib.h>

enum { LARGEST_READ = 8 << 20 };

static uint64_t hash_file(const char *path, const struct stat *info)
{
    struct error ignored;
    size_t size = 0;
    char *bytes = file_read(path, LARGEST_READ, &size, &ignored);
    uint64_t part = bytes ? crc32_z(0, (Bytef *)bytes, size) : (uint64_t)timespec_ns(info->st_mtim);
    free(bytes);
    return hash_number(hash_number(0, info->st_size), part);
}

static struct fingerprint fingerprint_of_file(const char *path, const struct stat *info)
{
    struct fingerprint fingerprint = {.changed_unix_ns = timespec_ns(info->st_ctim)};
    char *id = record_build_id(path);
    if (id)
        snprintf(fingerprint.text, sizeof fingerprint.text, "%s", id);
    else
        snprintf(fingerprint.text, sizeof fingerprint.text, "%016" PRIx64, hash_file(path, info));
    free(id);
    return fingerprint;
}

static struct fingerprint fingerprint_of_trees(char *const *tops)
{
    struct fingerprint fingerprint = {0};
    uint64_t sum = 0;
    FTS *walk = fts_open(tops, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_level && (*entry->fts_name == '.' || text_ends_with(entry->fts_name, "~"))) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F) {
            sum += hash_text(hash_file(entry->fts_path, entry->fts_statp), entry->fts_path);
            fingerprint.changed_unix_ns =
                MAX(fingerprint.changed_unix_ns, timespec_ns(entry->fts_statp->st_ctim));
        }
    if (walk)
        fts_close(walk);
    snprintf(fingerprint.text, sizeof fingerprint.text, "%016" PRIx64, sum);
    return fingerprint;
}

struct fingerprint fingerprint_of(const char *path)
{
    struct stat info;
    if (stat(path, &info) == 0)
        return S_ISREG(info.st_mode) ? fingerprint_of_file(path, &info)
                                     : fingerprint_of_trees((char *[]){(char *)path, NULL});
    glob_t matches = {0};
    struct fingerprint fingerprint = {0};
    if (glob(path, 0, NULL, &matches) == 0)
        fingerprint = fingerprint_of_trees(matches.gl_pathv);
    globfree(&matches);
    return fingerprint;
}
