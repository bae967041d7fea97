simtcheck_add_internal_library(simtcheck_exec simtcheck_decode simtcheck_events simtcheck_memory simtcheck_profile
                               simtcheck_race simtcheck_text simtcheck_schedule)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set_source_files_properties(access.cpp collective_operations.cpp direct_access.cpp PROPERTIES COMPILE_OPTIONS
                              "-fvect-cost-model=dynamic;-fpeel-loops;-fno-tree-loop-distribute-patterns")
endif()
