#include "output/report/secrets.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_NAME = 80, SHORTEST_KEY = 16 };

#define BLANKS " \t"
#define SPACES " \t\r\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* A part of the text to hide; empty if there is none. */
struct span {
    const char *start, *end;
};

static bool has_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

static bool ends_with_any(const char *text, const char *const *endings)
{
    while (*endings && !text_ends_with(text, *endings))
        endings++;
    return *endings;
}

bool secret_is_name(const char *name, size_t length)
{
    static const char *const parts[] = {"password", "passwd",        "passphrase", "secret",
                                        "apikey",   "authorization", "credential", NULL};
    static const char *const endings[] = {
        "token",      "cookie",  "accesskey",     "privatekey", "privkey", "licensekey",
        "licencekey", "authkey", "encryptionkey", "signingkey", "sshkey",  "accountkey",
        "sessionkey", "sshpass", "dbpass",        "dbpwd",      NULL};
    /* These say where a secret is, or how long; the last are the ends of "secret.c:12". */
    static const char *const harmless[] = {"file", "path", "dir", "len", "length", "size", NULL};
    static const char *const sources[] = {".c", ".h",   ".cc",  ".cpp", ".cxx", ".hpp", ".cu",
                                          ".f", ".f90", ".f95", ".py",  ".sh",  NULL};
    /* "pass" and "key" are everyday words, except at the end of an environment variable. */
    static const char *const variables[] = {"_KEY", "_PASS", "_PWD", "_AUTH", "_PAT", NULL};
    char exact[LONGEST_NAME + 1], lower[LONGEST_NAME + 1], letters[LONGEST_NAME + 1];
    size_t skipped = length > LONGEST_NAME ? length - LONGEST_NAME : 0, size = 0, count = 0;
    for (; skipped + size < length; size++) {
        exact[size] = name[skipped + size];
        lower[size] = (char)tolower((unsigned char)exact[size]);
        if (isalpha((unsigned char)lower[size]))
            letters[count++] = lower[size];
    }
    exact[size] = lower[size] = letters[count] = '\0';
    if (ends_with_any(letters, harmless) || ends_with_any(lower, sources))
        return false;
    return has_any(letters, parts) || ends_with_any(letters, endings) ||
           ends_with_any(exact, variables) || strcmp(lower, "--pass") == 0 ||
           strcmp(lower, "--key") == 0 || strcmp(lower, "--auth") == 0;
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* The next QUOTE that no backslash escapes, or else the end of the line. */
static const char *closing(const char *text, char quote)
{
    for (; *text && *text != quote && *text != '\n'; text++)
        text += *text == '\\' && text[1];
    return text;
}

/* One word as a shell sees it, so that the blanks in 'a b' are part of it. */
static struct span word_at(const char *text)
{
    const char *end = text;
    /* gdb gives a string after its address. */
    if (text_starts_with(text, "0x")) {
        const char *after = text + strspn(text, "0123456789abcdefx");
        end = text_starts_with(after, " \"") ? after + 1 : end;
    }
    for (; *end && !strchr(SPACES, *end); end++) {
        if (is_quote(*end) && *(end = closing(end + 1, *end)) != '\'' && *end != '"')
            break;
        end += *end == '\\' && end[1];
    }
    return (struct span){text, end};
}

/* The value that follows NAME, which ends at AFTER and has the character BEFORE in front of it.
 * A setting that has its line to itself may have blanks in its value. */
static struct span value_of(const char *name, const char *after, char before, bool starts_line)
{
    bool in_quotes = is_quote(before) && *after != before;
    const char *sign = after + is_quote(*after);
    sign += *sign == ']';
    sign += strspn(sign, BLANKS);
    const char *value = sign + strspn(sign, "=:>");
    bool has_sign = (*sign == '=' || *sign == ':') && !text_starts_with(sign, "::");
    value = has_sign ? value + strspn(value, BLANKS) : sign;
    if (!has_sign && (*name != '-' || sign == after || text_starts_with(value, "--")))
        return (struct span){0};
    if (text_starts_with(sign, "==") && !is_quote(*value))
        return (struct span){0};
    if (in_quotes)
        return (struct span){value, closing(value, before)};
    bool has_scheme = text_starts_with(value, "Bearer ") || text_starts_with(value, "Basic ");
    if (has_scheme || (starts_line && has_sign && value > sign + 1))
        return (struct span){value, value + strcspn(value, "\r\n")};
    return word_at(value);
}

/* After "://": the password of "user:password@host", or a key in the user's place. */
static struct span credentials_at(const char *text)
{
    const char *at = memrchr(text, '@', strcspn(text, SPACES "/\""));
    const char *colon = at ? memchr(text, ':', (size_t)(at - text)) : NULL;
    if (colon && colon - text < SHORTEST_KEY)
        return (struct span){colon + 1, at};
    return at && at - text >= SHORTEST_KEY ? (struct span){text, at} : (struct span){0};
}

/* Keys that say what they are: AWS, GitHub, GitLab, Slack, Google, Hugging Face, PyPI, npm, the
 * many that begin with "sk", and web tokens, such as Slurm's. A name has no long mixed run. */
static bool has_key_shape(const char *word, size_t length)
{
    static const char *const prefixes[] = {
        "AKIA", "ASIA", "ghp_",  "gho_", "ghu_", "ghs_", "ghr_",     "github_pat_", "glpat-", "xox",
        "AIza", "hf_",  "pypi-", "npm_", "sk-",  "eyJ",  "sk_live_", "sk_test_",    "ya29."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (!text_starts_with(word, prefixes[i]) || length < strlen(prefixes[i]) + SHORTEST_KEY)
            continue;
        size_t run = 0, longest = 0;
        for (size_t at = 0; at < length; at++) {
            run = isalnum((unsigned char)word[at]) ? run + 1 : 0;
            longest = run > longest ? run : longest;
        }
        return longest >= 12 || !strchr(prefixes[i], '_');
    }
    return false;
}

static struct span private_key_at(const char *line)
{
    static const char mark[] = "PRIVATE KEY";
    const char *body = line + strnlen(line, LONGEST_NAME);
    body = memmem(line, (size_t)(body - line), mark, strlen(mark));
    if (!body)
        return (struct span){0};
    body += strcspn(body, "-");
    body += strspn(body, "-");
    const char *end = strstr(body, "-----END");
    return (struct span){body, end ? end : body + strlen(body)};
}

static bool is_word(const char *word, size_t length, const char *expected)
{
    return length == strlen(expected) && memcmp(word, expected, length) == 0;
}

/* The secret that the LENGTH characters of WORD are, or announce. */
static struct span secret_at(const char *word, size_t length, char before, bool starts_line)
{
    const char *after = word + length, *next = after + (*after == ' ' || *after == '=');
    if (has_key_shape(word, length))
        return (struct span){word, after};
    if (text_starts_with(after, "://"))
        return credentials_at(after + 3);
    if (is_word(word, length, "-----BEGIN"))
        return private_key_at(word);
    if (is_word(word, length, "Bearer") && strspn(next, NAME_CHARACTERS "+/=") >= SHORTEST_KEY)
        return word_at(next);
    if (*after == ' ' && (is_word(word, length, "-u") || is_word(word, length, "--user"))) {
        next += is_quote(*next);
        next += strspn(next, NAME_CHARACTERS "@");
        return *next == ':' ? (struct span){next + 1, next + strcspn(next, SPACES)}
                            : (struct span){0};
    }
    return secret_is_name(word, length) ? value_of(word, after, before, starts_line)
                                        : (struct span){0};
}

/* The end of a log can begin in the middle of a private key. */
static const char *skip_cut_key(const char *text)
{
    const char *end = strstr(text, "-----END "), *begin = strstr(text, "-----BEGIN ");
    return end && (!begin || begin > end) && private_key_at(end).start ? end : text;
}

char *secrets_mask(const char *text)
{
    /* Each mask takes the place of at least one character. */
    char *masked = xcalloc(strlen(text) + 1, sizeof SECRET_MASK), *to = masked;
    const char *at = skip_cut_key(text), *copied = at;
    if (at > text)
        to = stpcpy(to, SECRET_MASK);
    for (bool starts_line = true; *at;) {
        size_t length = strspn(at, NAME_CHARACTERS);
        if (!length) {
            starts_line = *at == '\n' || (starts_line && strchr(BLANKS, *at));
            at++;
            continue;
        }
        struct span secret = secret_at(at, length, at > text ? at[-1] : '\n', starts_line);
        starts_line = false;
        at += length;
        if (secret.end <= secret.start)
            continue;
        to = stpcpy(mempcpy(to, copied, (size_t)(secret.start - copied)), SECRET_MASK);
        at = copied = secret.end;
    }
    memcpy(to, copied, strlen(copied) + 1);
    return masked;
}

bool secrets_are_in(const char *text)
{
    char *masked = secrets_mask(text);
    bool differs = strcmp(masked, text) != 0;
    free(masked);
    return differs;
}
