// Writes the toolkit's own name and message for each error code, as rows of a C++ table. It needs no GPU.
#include <cuda_runtime_api.h>

#include <fstream>
#include <iomanip>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ofstream table(argv[1]);
  for (int code = 0; code <= cudaErrorUnknown; ++code) {
    const auto error = static_cast<cudaError_t>(code);
    if (std::string(cudaGetErrorName(error)).starts_with("cuda"))
      table << '{' << code << ", " << std::quoted(cudaGetErrorName(error)) << ", "
            << std::quoted(cudaGetErrorString(error)) << "},\n";
  }
  return table.flush() ? 0 : 1;
}
