#include <cstdio>
#include <string_view>

#include "fuzz/suite/frameworks.h"
#include "fuzz/suite/protocol.h"
#include "fuzz/suite/worker.h"

int main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == simtcheck::fuzz::kWorkerFlag) {
    static const bool on_simulator = std::string_view(argv[2]) == "sim";
    return simtcheck::fuzz::serve_in_framework([] { return simtcheck::fuzz::serve(on_simulator); });
  }
  std::fprintf(stderr, "This is a suite of properties. Run it with: simtcheck fuzz --suite %s\n", argv[0]);
  return 125;
}
