/* An uncaught C++ exception's type and text. By now the terminate handler has made the same calls.
 */
#include "runtime/crash/cause.h"

#include "runtime/output/cxx.h"

const struct type_info *current_type(void) CXX("__cxa_current_exception_type");
void terminate(void) CXX("_ZSt9terminatev");

static void read_exception(void *argument)
{
    struct cause *cause = argument;
    const struct type_info *type = current_type();
    if (!type)
        return;
    cause->kind = CAUSE_EXCEPTION;
    cause->exception = cxx_type_name(type);
    const struct exception *exception =
        cxx_as_exception(type, cxx_object(cxx_exceptions()->caught));
    if (exception)
        cause->message = exception->methods->what(exception);
}

/* A program that calls abort() in a catch block has a current exception too, but caught it. */
void exception_examine(struct cause *cause, const struct frame *frame, unsigned n)
{
    if (current_type && (frame->function == (uintptr_t)terminate ||
                         (n == 0 && frame_is_in(frame, (const void *)current_type))))
        memory_guard(read_exception, cause);
}
