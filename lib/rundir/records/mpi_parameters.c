#include "rundir/records/mpi_parameters.h"

#define QUOTE(...) #__VA_ARGS__
#define CALL(Name, name, forms, kind, traits, parameters, ...) QUOTE parameters ";"

/* One text, since every process would have to relocate an array of them. */
__extension__ static const char lists[] = ";"
#include "rundir/records/mpi_calls.def"
    ;

struct mpi_parameters mpi_parameters_of(uint16_t call)
{
    struct mpi_parameters found = {0};
    const char *at = lists;
    for (; call && *at; at++)
        call -= *at == ';';
    for (size_t length = 0; *at && *at != ';' && found.count < MOST_PARAMETERS; at++) {
        if (*at != ' ' && *at != ',' && length + 1 < sizeof *found.names)
            found.names[found.count][length++] = *at;
        if (*at == ',' || at[1] == ';') {
            found.count++;
            length = 0;
        }
    }
    return found;
}
