find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(EXPAT REQUIRED)
find_package(rapidcheck REQUIRED)

# What `run` needs to build a file of properties outside the build tree: one entry a line, as "key value".
file(GENERATE OUTPUT toolchain.txt CONTENT "\
simtcheck $<TARGET_FILE:simtcheck>
nvcc ${CMAKE_CUDA_COMPILER}
cxx ${CMAKE_CXX_COMPILER}
cuda_include $<JOIN:${CUDAToolkit_INCLUDE_DIRS},\ncuda_include >
library $<TARGET_FILE:simtcheck_harness>
library $<TARGET_FILE:simtcheck_model>
library $<TARGET_FILE:rapidcheck>
library $<TARGET_FILE:EXPAT::EXPAT>
library $<TARGET_FILE:CUDA::cudart>
")

set(run ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/run --build ${PROJECT_BINARY_DIR})
add_test(NAME mutants/all-apply COMMAND ${run} --apply-only)
add_test(NAME mutants/lost-task COMMAND ${run} --end-to-end 01)
add_test(NAME mutants/dropped-last-tile COMMAND ${run} --end-to-end 16)
add_test(NAME mutants/wrong-identity COMMAND ${run} --end-to-end 30)
add_test(NAME mutants/fails-its-proof COMMAND ${run} --prove 61)

# Under this seed the fault does not show in the first case, so the run must call it a survivor.
add_test(NAME mutants/a-survivor-fails COMMAND sh -c [["$@"; echo status $?]] - ${run} --cases 1 22)
set_tests_properties(mutants/a-survivor-fails PROPERTIES PASS_REGULAR_EXPRESSION "SURVIVED.*0 of 1 caught.*status 1")
