/* secrets.h: keep passwords and keys out of a page that is made to be mailed. It goes by names and
 * shapes, and would rather hide a harmless value than show a secret. */
#ifndef RANKWISE_OUTPUT_REPORT_SECRETS_H
#define RANKWISE_OUTPUT_REPORT_SECRETS_H

#include <stdbool.h>
#include <stddef.h>

#define SECRET_MASK "[masked]"

/* Whether what is called NAME, such as "API_KEY" or "--db-password", is likely a secret. */
bool secret_is_name(const char *name, size_t length);

/* TEXT with SECRET_MASK for each secret in it, for the caller to free. Takes linear time. */
char *secrets_mask(const char *text);
bool secrets_are_in(const char *text);

#endif
