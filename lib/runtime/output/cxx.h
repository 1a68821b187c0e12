/* cxx.h: C++ exceptions, by the Itanium ABI. The symbols are weak, since a C program has none. */
#ifndef RANKWISE_RUNTIME_OUTPUT_CXX_H
#define RANKWISE_RUNTIME_OUTPUT_CXX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct type_info {
    const void *methods;
    const char *name;
};

struct thrown {
    void *primary; /* of one that was rethrown from an exception_ptr */
    void *fields[9];
    uint64_t class; /* its low byte is 1 in that case */
    void *unwinder_fields[3];
    char object[];
};

/* Of one thread. */
struct exceptions {
    struct thrown *caught;
    unsigned uncaught;
};

struct exception {
    const struct {
        void *destructors[2];
        const char *(*what)(const struct exception *);
    } * methods;
};

#define CXX(symbol) __asm__(symbol) __attribute__((weak))
struct exceptions *cxx_exceptions(void) CXX("__cxa_get_globals");
extern const struct type_info cxx_std_exception CXX("_ZTISt9exception");
bool cxx_catches(const struct type_info *base, const struct type_info *type, void **object,
                 unsigned outer)
    CXX("_ZNK10__cxxabiv117__class_type_info10__do_catchEPKSt9type_infoPPvj");

static inline void *cxx_object(struct thrown *thrown)
{
    return (thrown->class & 0xff) == 1 ? thrown->primary : thrown->object;
}

static inline const char *cxx_type_name(const struct type_info *type)
{
    return type->name + (*type->name == '*');
}

/* OBJECT as a std::exception, or NULL if it is none. */
static inline const struct exception *cxx_as_exception(const struct type_info *type, void *object)
{
    return cxx_catches && &cxx_std_exception && cxx_catches(&cxx_std_exception, type, &object, 1)
               ? object
               : NULL;
}

#endif
