/* picture.h: the section that shows a plotfile. */
#ifndef RANKWISE_OUTPUT_REPORT_PICTURE_H
#define RANKWISE_OUTPUT_REPORT_PICTURE_H

#include <stdio.h>

/* With a NULL PATH it writes nothing. */
void section_picture(FILE *out, const char *path);

#endif
