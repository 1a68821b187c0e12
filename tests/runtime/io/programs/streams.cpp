#include <fstream>
#include <string>

int main()
{
    {
        std::ofstream out("streams.txt");
        for (int i = 0; i < 10000; i++)
            out << "line " << i << '\n';
        out << std::string(100000, 'x');
    }
    std::ifstream in("streams.txt");
    for (std::string line; std::getline(in, line);)
        continue;
}
