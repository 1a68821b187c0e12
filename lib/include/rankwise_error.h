/* rankwise_error.h: where a call that fails says why. The caller provides it. */
#ifndef RANKWISE_ERROR_H
#define RANKWISE_ERROR_H

struct error {
    char text[1024];
};

#endif
