/* A job's paths, and the names of its folders. */
#include "jobs/spec/job.h"

#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>

int job_launches(void)
{
    int64_t count = safe_number(getenv(JOB_LAUNCHES_VARIABLE));
    return count > 0 && count <= INT32_MAX ? (int)count : 1;
}

char *job_path(const struct job *job, const char *path)
{
    if (*path == '/')
        return xstrdup(path);
    return xasprintf("%s/%s", job->submitted_from, path + (text_starts_with(path, "./") ? 2 : 0));
}

const char *job_path_in_word(const char *word)
{
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : word;
    return value + (text_starts_with(value, "./") ? 2 : 0);
}

char *job_safe_text(const char *text, size_t most)
{
    char *name = xstrndup(*text && strcmp(text, "latest") != 0 ? text : "job", most);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !(c > name && strchr("-+=", *c)))
            *c = '_';
    return name;
}

char *job_folder_name(const char *name)
{
    enum { LONGEST = 64 };
    char *safe = job_safe_text(name, LONGEST);
    size_t plain = 0;
    while (name[plain] && isascii(name[plain]))
        plain++;
    if (!name[plain] && plain <= LONGEST)
        return safe;
    char *marked = xasprintf("%s-%06x", safe, (unsigned)(hash_text(0, name) >> 40));
    free(safe);
    return marked;
}
