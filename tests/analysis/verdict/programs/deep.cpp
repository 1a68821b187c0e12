// deep N: crashes 19 frames down, on one of many paths through templates and inlined calls.
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <vector>

static volatile double *volatile nowhere;

template <int Level> __attribute__((noinline)) double refine(std::vector<double> &cells, int path)
{
    std::map<std::string, double> totals;
    totals[std::to_string(Level)] = std::accumulate(cells.begin(), cells.end(), 0.0);
    if (path % 2)
        return refine<Level - 1>(cells, path / 2) + totals.size();
    cells.push_back(Level);
    return refine<Level - 1>(cells, path / 2) * totals.begin()->second;
}

template <> __attribute__((noinline)) double refine<0>(std::vector<double> &cells, int)
{
    return *nowhere = cells.back();
}

int main(int argc, char **argv)
{
    std::vector<double> cells(8);
    return refine<14>(cells, argc > 1 ? std::atoi(argv[1]) : 0) > 0;
}
