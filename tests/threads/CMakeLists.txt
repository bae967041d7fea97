find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(threads_launches launches.cu)
target_link_libraries(threads_launches PRIVATE simtcheck_pool ${CMAKE_DL_LIBS})
set_target_properties(threads_launches PROPERTIES CUDA_ARCHITECTURES 90-virtual ENABLE_EXPORTS ON)
add_dependencies(threads_launches simtcheck)
add_test(NAME threads/same-report COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_threads.py)
set_tests_properties(threads/same-report PROPERTIES ENVIRONMENT
                     "SIMTCHECK=$<TARGET_FILE:simtcheck>;PROGRAM=$<TARGET_FILE:threads_launches>")

simtcheck_add_unit_test(ledger SOURCES ledger_test.cpp LIBRARIES simtcheck_memory)
