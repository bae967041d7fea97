cmake_minimum_required(VERSION 3.22)
if(POLICY CMP0167)  # Boost describes itself, and CMake no longer does.
  cmake_policy(SET CMP0167 NEW)
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 90)
endif()
project(simtcheck VERSION 0.1.0 LANGUAGES CXX CUDA)

option(SIMTCHECK_BUILD_TESTS "Build simtcheck's own properties and tests" ${PROJECT_IS_TOP_LEVEL})
option(SIMTCHECK_BUILD_BENCH "Build the benchmarks" OFF)

include(cmake/Requirements.cmake)
include(cmake/Settings.cmake)
if(SIMTCHECK_BUILD_TESTS)
  enable_testing()
endif()

simtcheck_add_subdirectories(model device sim runner fuzz cli python)
if(SIMTCHECK_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(SIMTCHECK_BUILD_BENCH)
  simtcheck_add_subdirectories(bench/*)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
