find_package(rapidcheck REQUIRED)

add_executable(race_checker_test race_checker_test.cpp reference_checker.cpp trace_machine.cpp)
target_link_libraries(race_checker_test PRIVATE simtcheck_check rapidcheck)
set_source_files_properties(reference_checker.cpp PROPERTIES COMPILE_OPTIONS -O1)
add_test(NAME race/agrees-with-vector-clocks COMMAND race_checker_test)
set_tests_properties(race/agrees-with-vector-clocks PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=1500")

simtcheck_add_unit_test(quick_proofs SOURCES quick_proofs_test.cpp LIBRARIES simtcheck_check)

add_executable(litmus litmus.cu)
add_executable(race_patterns patterns.cu)
target_compile_options(race_patterns PRIVATE -g)  # For the lines of host calls.
add_executable(race_programs_test programs_test.cpp)
target_link_libraries(race_programs_test PRIVATE simtcheck_journal GTest::gtest_main)
target_compile_definitions(
  race_programs_test
  PRIVATE SIMTCHECK="$<TARGET_FILE:simtcheck>" LITMUS="$<TARGET_FILE:litmus>" PATTERNS="$<TARGET_FILE:race_patterns>"
          LITMUS_ON_HARDWARE="${CMAKE_CURRENT_SOURCE_DIR}/litmus_on_hardware.txt")
add_dependencies(race_programs_test simtcheck litmus race_patterns)
add_test(NAME race/litmus COMMAND race_programs_test --gtest_filter=Litmus.*)
add_test(NAME race/patterns COMMAND race_programs_test --gtest_filter=-Litmus.*)
