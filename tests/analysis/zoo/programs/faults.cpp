// Planted faults in C++, used as faults.c is.
#include <algorithm>
#include <map>
#include <mpi.h>
#include <rankwise_debug.h>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace zoo
{

volatile int zero, sink;

template <class T> struct Field {
    volatile T *volatile cells = nullptr;

    void set(int i, T value)
    {
        cells[i] = value; // FAULT in_template
    }
};

void in_template()
{
    Field<double>().set(zero, 1.5);
}

void in_lambda()
{
    std::vector<int *> cells(3 + zero);
    std::for_each(cells.begin(), cells.end(), [](volatile int *cell) {
        *cell = 1; // FAULT in_lambda
    });
}

void in_header()
{
    std::vector<int> *volatile missing = nullptr;
    missing->push_back(1); // FAULT in_header
    sink = 1;
}

void throws()
{
    throw std::runtime_error("negative density"); // FAULT throws
}

void library_throws()
{
    std::vector<int> cells(3);
    sink = cells.at(7 + zero); // FAULT library_throws
}

void throws_in_thread()
{
    std::thread([] {
        throw std::logic_error("no such level"); // FAULT throws_in_thread
    }).join();
}

void own_assertion()
{
    RANKWISE_ASSERT(zero > 0); // FAULT own_assertion
}

void own_abort()
{
    rankwise_abort("time step %d is too small", zero); // FAULT own_abort
}

} // namespace zoo

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> faults = {
        {"in_template", zoo::in_template},       {"in_lambda", zoo::in_lambda},
        {"in_header", zoo::in_header},           {"throws", zoo::throws},
        {"library_throws", zoo::library_throws}, {"throws_in_thread", zoo::throws_in_thread},
        {"own_assertion", zoo::own_assertion},   {"own_abort", zoo::own_abort}};
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 2 && rank == std::stoi(argv[2]))
        faults.at(argv[1])();
    MPI_Barrier(MPI_COMM_WORLD); // WAIT
    MPI_Finalize();
}
