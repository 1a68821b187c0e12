/* An uncaught C++ exception's type and text, by the Itanium ABI. The symbols are weak, since a C
 * program has none of them. By now the terminate handler has made the same calls. */
#include "runtime/crash/cause.h"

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

#define CXX(symbol) __asm__(symbol) __attribute__((weak))
const struct type_info *current_type(void) CXX("__cxa_current_exception_type");
struct thrown **caught_exceptions(void) CXX("__cxa_get_globals");
void terminate(void) CXX("_ZSt9terminatev");
extern const struct type_info std_exception CXX("_ZTISt9exception");
bool catches(const struct type_info *base, const struct type_info *type, void **object,
             unsigned outer)
    CXX("_ZNK10__cxxabiv117__class_type_info10__do_catchEPKSt9type_infoPPvj");

struct exception {
    const struct {
        void *destructors[2];
        const char *(*what)(const struct exception *);
    } * methods;
};

static void read_exception(void *argument)
{
    struct cause *cause = argument;
    const struct type_info *type = current_type();
    if (!type)
        return;
    cause->kind = CAUSE_EXCEPTION;
    cause->exception = type->name + (*type->name == '*');
    if (!catches || !&std_exception)
        return;
    struct thrown *thrown = *caught_exceptions();
    void *object = (thrown->class & 0xff) == 1 ? thrown->primary : thrown->object;
    if (catches(&std_exception, type, &object, 1)) {
        const struct exception *exception = object;
        cause->message = exception->methods->what(exception);
    }
}

/* A program that calls abort() in a catch block has a current exception too, but caught it. */
void exception_examine(struct cause *cause, const struct frame *frame, unsigned n)
{
    if (current_type && (frame->function == (uintptr_t)terminate ||
                         (n == 0 && frame_is_in(frame, (const void *)current_type))))
        memory_guard(read_exception, cause);
}
