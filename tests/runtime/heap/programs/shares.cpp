// Holds known amounts on known lines, among temporaries of the same sizes.
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

namespace
{
constexpr size_t MIB = 1 << 20;

struct Node {
    char bytes[96];
};

void *xmalloc(size_t size)
{
    return memset(malloc(size), 1, size);
}
} // namespace

int main()
{
    std::minstd_rand random;
    for (size_t made = 0; made < 20 * MIB; made += sizeof(Node)) {
        new Node(); /* nodes: 20 */
        delete new Node();
        free(xmalloc(16 + random() % 2000));
    }
    for (size_t made = 0, size = 0; made < 20 * MIB; made += size) {
        xmalloc(size = 16 + random() % 4000); /* mixed: 20 */
        free(xmalloc(16 + random() % 4000));
    }
    for (int i = 0; i < 200; i++) {
        for (int j = 0; j < 50; j++)
            free(xmalloc(MIB / 10));
        xmalloc(MIB / 10); /* large: 20 */
    }
    auto *grid = new std::vector<char>(100 * MIB, 1); /* vector: 100 */
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    void *pages = mmap(nullptr, 60 * MIB, PROT_READ | PROT_WRITE, flags, -1, 0); /* mapped: 40 */
    munmap(pages, 20 * MIB);
    memset(static_cast<char *>(pages) + 20 * MIB, 1, 40 * MIB);
    memset(malloc(500 * MIB), 1, 10 * MIB); /* begun: 10 */
    return grid->empty();
}
