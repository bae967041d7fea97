find_package(Python3 REQUIRED COMPONENTS Interpreter)

simtcheck_add_unit_test(harness SOURCES harness_test.cpp LIBRARIES simtcheck_campaign simtcheck_harness)

simtcheck_add_suite(harness-fixture SOURCES fixture.cu NO_TESTS)
foreach(topic IN ITEMS fuzzing case_files mishaps)
  add_test(NAME harness/${topic} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(harness/${topic} PROPERTIES
    ENVIRONMENT "SIMTCHECK=$<TARGET_FILE:simtcheck>;SIMTCHECK_SUITE=$<TARGET_FILE:harness-fixture>")
endforeach()

# Ways in which a run or a campaign could pass without having checked, or lose a file.
add_executable(harness-endings endings.cu)
target_compile_options(harness-endings PRIVATE -Xcompiler=-g)
simtcheck_add_suite(harness-silent SOURCES silent_properties.cu LIBRARIES simtcheck_device NO_TESTS)
set(environment SIMTCHECK=$<TARGET_FILE:simtcheck> SIMTCHECK_SUITE=$<TARGET_FILE:harness-silent>
                ENDINGS=$<TARGET_FILE:harness-endings> CTEST=${CMAKE_CTEST_COMMAND})
foreach(group IN ITEMS Runs Stragglers Campaigns Files)
  add_test(NAME silence/${group} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_silence.py ${group})
  set_tests_properties(silence/${group} PROPERTIES ENVIRONMENT "${environment}")
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  add_test(NAME harness/package COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py
           ${CMAKE_COMMAND} ${CMAKE_CTEST_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_CUDA_COMPILER} ${CMAKE_GENERATOR})
endif()
