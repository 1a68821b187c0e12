// Lets the sort of exception that its argument names escape.
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>

struct padding {
    virtual ~padding() = default;
    long bytes = 0;
};

struct diverged : padding, std::runtime_error {
    diverged() : std::runtime_error("residual\nis 1e300") // NOLINT(bugprone-throw-keyword-missing)
    {
    }
};

__attribute__((noinline)) static void solve()
{
    throw diverged(); /* throw */
}

__attribute__((noinline)) static void promise_not_to() noexcept // NOLINT(bugprone-exception-escape)
{
    solve();
}

int main(int, char **argv) // NOLINT(bugprone-exception-escape)
{
    std::string how = argv[1];
    if (how == "plain")
        solve();
    if (how == "int")
        throw 3;
    if (how == "noexcept")
        promise_not_to();
    if (how == "thread")
        std::thread(solve).join();
    if (how == "pointer")
        std::rethrow_exception(std::make_exception_ptr(diverged()));
    try {
        solve();
    } catch (const std::exception &) {
        std::abort();
    }
}
