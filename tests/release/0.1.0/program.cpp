#include "scenarios.h"

int main(int argc, char** argv) {
  const Result result = run_scenario(argc > 1 ? argv[1] : "");
  return result.got == result.expected ? 0 : 1;
}
