# Each folder here is a user's project, written for one release, with files that the release stored.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB releases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} [0-9]*)
foreach(release IN LISTS releases)
  add_test(NAME release/${release} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_release.py ${release}
           ${CMAKE_COMMAND} ${CMAKE_CTEST_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_CUDA_COMPILER} ${CMAKE_GENERATOR})
endforeach()
