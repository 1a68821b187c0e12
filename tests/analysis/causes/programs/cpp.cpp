// The faults of ../cases.txt, for three ranks.
#define OMPI_SKIP_MPICXX 1
#include <mpi.h>

#include <iostream>
#include <string>
#include <vector>

namespace
{

int rank;

class ModelError : public std::exception
{
  public:
    explicit ModelError(std::string text) : text(std::move(text))
    {
    }
    const char *what() const noexcept override
    {
        return text.c_str();
    }

  private:
    std::string text;
};

void assemble()
{
    if (rank == 1)
        throw ModelError("the viscosity is not positive in cell 4"); // FAULT banner
}

void banner()
{
    try {
        assemble();
    } catch (const std::exception &error) {
        std::cerr << "\n--------------------------------\nException on rank " << rank
                  << " on processing: \n"
                  << error.what() << "\nAborting!\n--------------------------------" << std::endl;
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

struct Session {
    ~Session()
    {
        MPI_Finalize();
    }
};

void configure()
{
    if (rank == 1)
        throw ModelError("unknown module 'sink'"); // FAULT guard_finalizes
    MPI_Barrier(MPI_COMM_WORLD);
}

void guard_finalizes()
{
    try {
        Session session;
        configure();
    } catch (const ModelError &error) {
        std::cerr << error.what() << '\n';
    }
}

void bad_number()
{
    std::string field = rank == 2 ? "n/a" : "12";
    std::cout << std::stoi(field) << '\n'; // FAULT bad_number
}

struct Topology {
    MPI_Comm comm = MPI_COMM_NULL;
    ~Topology()
    {
        MPI_Comm_free(&comm); // FAULT after_finalize
    }
};

void after_finalize()
{
    Topology topology;
    MPI_Comm_dup(MPI_COMM_WORLD, &topology.comm);
    MPI_Finalize();
}

void huge_vector()
{
    int arriving = rank == 1 ? -3 : 3;
    std::vector<double> particles;
    particles.resize(arriving); // FAULT huge_vector
    std::cout << particles.size() << '\n';
}

} // namespace

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#define RUN(name)                                                                                  \
    if (std::string(argv[1]) == #name)                                                             \
    name()
    RUN(banner);
    RUN(guard_finalizes);
    RUN(bad_number);
    RUN(after_finalize);
    RUN(huge_vector);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
