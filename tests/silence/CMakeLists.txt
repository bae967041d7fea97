# Ways in which a run or a campaign could pass without having checked, or lose a file.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(silence-endings endings.cu)
target_compile_options(silence-endings PRIVATE -Xcompiler=-g)
simtcheck_add_suite(silence-suite SOURCES properties.cu LIBRARIES simtcheck_device NO_TESTS)

set(environment
    SIMTCHECK=$<TARGET_FILE:simtcheck> SIMTCHECK_SUITE=$<TARGET_FILE:silence-suite>
    ENDINGS=$<TARGET_FILE:silence-endings> CTEST=${CMAKE_CTEST_COMMAND} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/harness)
foreach(group IN ITEMS Runs Stragglers Campaigns Files)
  add_test(NAME silence/${group} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_silence.py ${group})
  set_tests_properties(silence/${group} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
