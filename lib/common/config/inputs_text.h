/* inputs_text.h: the lines and words of an AMReX inputs file. Private to lib/common/config. */
#ifndef RANKWISE_COMMON_CONFIG_INPUTS_TEXT_H
#define RANKWISE_COMMON_CONFIG_INPUTS_TEXT_H

#include <stdbool.h>
#include <stddef.h>

struct error;

/* Blank out Fortran namelists, and the lines that an #if leaves out. Line numbers are kept,
 * and every line then ends in LF. */
int inputs_select_lines(char *text, const char *name, int dimensions, struct error *err);

struct lexer {
    const char *next;
    int line;
    const char *separators; /* end a word, as blanks do: "=" is a token and "," is skipped */
    bool comments;
};

struct token {
    enum {
        TOKEN_WORD,
        TOKEN_QUOTED,
        TOKEN_BRACKETED,
        TOKEN_EQUALS,
        TOKEN_END,
        TOKEN_UNCLOSED
    } kind;
    const char *start; /* inside the quotes, but at the bracket */
    size_t length;
    int line;
    bool starts_line;
};

struct token inputs_next_token(struct lexer *lexer);

#endif
