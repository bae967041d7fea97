add_library(conformance_forms STATIC forms.cpp kernel.cpp operands.cpp)
target_link_libraries(conformance_forms PUBLIC fmt::fmt)

add_executable(conformance main.cpp random_kernel.cpp recording.cpp run.cpp units/tensor_map.cpp units/texture.cpp
                           units/unit.cpp units/warpgroup.cpp)
target_link_libraries(conformance PRIVATE conformance_forms CUDA::cudart)
set_source_files_properties(operands.cpp recording.cpp PROPERTIES COMPILE_OPTIONS -O1)

# add_conformance_test(NAME SUITE RECORDING SIMD RUN_OPTION...). It is skipped on a processor that lacks that width.
function(add_conformance_test name suite recording simd)
  add_test(NAME conformance/${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND simtcheck run ${ARGN} -- $<TARGET_FILE:conformance> check ${suite} recorded/${recording}.tsv)
  set_tests_properties(conformance/${name} PROPERTIES ENVIRONMENT SIMTCHECK_SIMD=${simd}
                       SKIP_REGULAR_EXPRESSION "which this processor lacks")
endfunction()

# Every form is a correct program, so with all checks on the suite is a test for false alarms too.
# Handlers are compiled for each vector width, and those of memory also with and without observers.
file(GLOB suites CONFIGURE_DEPENDS forms/*.forms)
foreach(simd IN ITEMS portable avx2 avx512)
  foreach(suite IN LISTS suites)
    get_filename_component(name ${suite} NAME_WE)
    add_conformance_test(${name}-${simd} ${suite} ${name} ${simd})
    if(name MATCHES "^(async|atomic|control|matrix|memory|wmma)$")
      add_conformance_test(${name}-${simd}-unchecked ${suite} ${name} ${simd} --checks none --seed 2)
    endif()
  endforeach()
  add_conformance_test(wgmma-${simd} wgmma wgmma ${simd})
  add_conformance_test(random-${simd} random:200 random ${simd})
  add_conformance_test(random-${simd}-unchecked random:100 random ${simd} --checks none --schedules 3 --seed 2)
endforeach()
foreach(unit IN ITEMS tensor-map texture)
  add_conformance_test(${unit} ${unit} ${unit} portable)
  add_conformance_test(${unit}-unchecked ${unit} ${unit} portable --checks none)
endforeach()

add_executable(launch_ptx support/launch.cpp)
target_link_libraries(launch_ptx PRIVATE CUDA::cudart)
add_test(NAME conformance/refusals
         COMMAND ${CMAKE_COMMAND} -DSIMTCHECK=$<TARGET_FILE:simtcheck> -DLAUNCH=$<TARGET_FILE:launch_ptx>
                 -DDOCUMENT=${PROJECT_SOURCE_DIR}/docs/reference/support.md -P ${CMAKE_CURRENT_SOURCE_DIR}/support/refusals.cmake)

simtcheck_add_unit_test(isa SOURCES support/coverage_test.cpp LIBRARIES conformance_forms simtcheck_isa)
target_compile_definitions(isa_test PRIVATE SIMTCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
