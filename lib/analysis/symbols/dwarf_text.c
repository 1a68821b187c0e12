/* Whether a source file still has the layout that was compiled. gcc records no checksum of it, but
 * every row of the line table points at code, which an edit that moves lines hardly ever keeps. */
#include "analysis/symbols/dwarf_unit.h"

#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* gfortran's columns lie anywhere in a statement, or past it. */
static bool points_at_code(const char *line, size_t column, bool is_fortran)
{
    const char *code = line + strspn(line, " \t");
    if (!*code || (is_fortran ? *code == '!' && code[1] != '$' : text_starts_with(code, "//")))
        return false;
    if (is_fortran || !column)
        return true;
    const char *at = line + column - 1;
    return column <= strlen(line) && !isblank((unsigned char)*at) &&
           !(at > line && is_in_name(at[-1]) && is_in_name(*at));
}

static bool is_file(struct unit *unit, const char *name, const char *path)
{
    char *whole = dwarf_whole_path(unit, name);
    bool same = whole && strcmp(whole, path) == 0;
    free(whole);
    return same;
}

static bool rows_fit(struct unit *unit, const struct source_text *text)
{
    Dwarf_Lines *rows;
    size_t count = 0, checked = 0;
    const char *last_name = NULL;
    bool is_wanted = false, is_fortran = dwarf_is_fortran(unit);
    dwarf_getsrclines(&unit->head, &rows, &count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        const char *name = dwarf_linesrc(row, NULL, NULL);
        int number = 0, column = 0;
        if (name != last_name)
            is_wanted = is_file(unit, last_name = name, text->path);
        if (!is_wanted || dwarf_lineno(row, &number) < 0 || number <= 0)
            continue;
        dwarf_linecol(row, &column);
        if ((size_t)number > text->count ||
            !points_at_code(text->lines[number - 1], (size_t)column, is_fortran))
            return false;
        checked++;
    }
    return checked;
}

/* Where there are no columns to go by, each procedure must still be declared where it was. Its
 * line is the last of a statement that is continued. */
static bool procedures_fit(struct unit *unit, const struct source_text *text)
{
    for (size_t i = 0; i < unit->functions.count; i++) {
        Dwarf_Die *die = &unit->scopes[unit->functions.items[i].item].die;
        const char *name = dwarf_diename(die);
        int number;
        if (!name || *name == '_' || strchr(name, '.') || !strcmp(name, "main") ||
            !is_file(unit, dwarf_decl_file(die), text->path) || dwarf_decl_line(die, &number) < 0 ||
            number < 1 || (size_t)number > text->count)
            continue;
        const char *const *line = &text->lines[number - 1];
        while (line > text->lines && !strcasestr(*line, name) && strchr(line[-1], '&'))
            line--;
        if (!strcasestr(*line, name))
            return false;
    }
    return true;
}

bool dwarf_index_fits(struct dwarf_index *index, uint64_t address, const struct source_text *text)
{
    struct unit *unit;
    dwarf_index_function(index, address, &unit);
    return unit && !unit->lacks_body && rows_fit(unit, text) &&
           (!dwarf_is_fortran(unit) || procedures_fit(unit, text));
}
