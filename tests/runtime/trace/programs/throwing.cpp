// An exception must close the zones that it passes through.
#include <rankwise.h>

#include <stdexcept>
#include <unistd.h>

static void fail()
{
    RANKWISE_ZONE("thrower");
    throw std::runtime_error("planted");
}

int main()
{
    RANKWISE_ZONE("main");
    for (int i = 0; i < 3; i++) {
        try {
            fail();
        } catch (const std::exception &) {
            RANKWISE_ZONE("handler");
            usleep(100000);
        }
    }
}
