# The oldest compilers and libraries that build simtcheck. Those of Ubuntu 22.04 do.

function(simtcheck_require what found oldest remedy)
  if(found VERSION_LESS oldest)
    message(FATAL_ERROR "simtcheck needs ${what} ${oldest} or later, and this is ${found}. ${remedy}")
  endif()
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  simtcheck_require(g++ ${CMAKE_CXX_COMPILER_VERSION} 11 "Set CXX, and configure a new build folder.")
endif()

find_package(CUDAToolkit REQUIRED)
set(remedy "Set CUDACXX, or let ./dev fetch a newer nvcc, and configure a new build folder.")
simtcheck_require(CUDA ${CUDAToolkit_VERSION} 12.4 "${remedy}")
if(SIMTCHECK_BUILD_TESTS OR SIMTCHECK_BUILD_BENCH)  # For row_max.h and peer_exchange.cuh.
  simtcheck_require(CUDA ${CUDAToolkit_VERSION} 12.8
                    "${remedy} Only the tests and benchmarks need that: the preset 'package' leaves them out.")
endif()

find_package(Boost 1.74 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Threads REQUIRED)
