/* decimal.h: doubles as printf writes them in the C locale, several times faster. A header or a
 * line of CSV can hold millions. Each text is valid to the end of the statement. */
#ifndef RANKWISE_PLOTFILE_IO_DECIMAL_H
#define RANKWISE_PLOTFILE_IO_DECIMAL_H

struct decimal {
    char text[32];
};

struct decimal decimal_general(double value);    /* %.17g */
struct decimal decimal_scientific(double value); /* %.17e */
/* The first of %.15g, %.16g and %.17g that reads back as VALUE; "nan" for any NaN. */
struct decimal decimal_exact(double value);

#endif
