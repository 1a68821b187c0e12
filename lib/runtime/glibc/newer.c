/* Our own copies of the functions that glibc 2.17 does not export. They are hidden, so only the
 * runtime calls them. No header is included that could rename them. */
#include <stdarg.h>
#include <sys/syscall.h>

long syscall(long number, ...);
long strtol(const char *text, char **end, int base);
unsigned long strtoul(const char *text, char **end, int base);
int __isoc99_vsscanf(const char *text, const char *format, va_list values);

#define DEFINE(type, name, ...)                                                                    \
    type name(__VA_ARGS__);                                                                        \
    type name(__VA_ARGS__)

/* Since 2.27. */
DEFINE(int, memfd_create, const char *name, unsigned flags)
{
    return (int)syscall(SYS_memfd_create, name, flags);
}

/* Since 2.33. On 64-bit machines glibc's struct stat is the kernel's. The forms that take a name
 * are in runtime/io/lookups.c. */
DEFINE(int, fstat, int fd, void *info)
{
    return (int)syscall(SYS_fstat, fd, info);
}

/* Since 2.38, the headers turn strtol and its like into these, which also read "0b101". */
#define OLD_CONVERSION(type, name, old)                                                            \
    DEFINE(type, __isoc23_##name, const char *text, char **end, int base)                          \
    {                                                                                              \
        return old(text, end, base);                                                               \
    }

OLD_CONVERSION(long, strtol, strtol)
OLD_CONVERSION(long long, strtoll, strtol)
OLD_CONVERSION(unsigned long, strtoul, strtoul)
OLD_CONVERSION(unsigned long long, strtoull, strtoul)

DEFINE(int, __isoc23_sscanf, const char *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int count = __isoc99_vsscanf(text, format, values);
    va_end(values);
    return count;
}
