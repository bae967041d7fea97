simtcheck_add_internal_library(simtcheck_journal simtcheck_text)
target_link_libraries(simtcheck_journal PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(simtcheck_journal PRIVATE -O0)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS libraries.supp)
file(READ libraries.supp rules)
file(CONFIGURE OUTPUT libraries.inc CONTENT "R\"rules(@rules@)rules\"\n" @ONLY)
target_include_directories(simtcheck_journal PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# A fuzzed case passes its options and outcome as JSON, so that file alone is worth optimising.
set_source_files_properties(json.cpp PROPERTIES COMPILE_OPTIONS -O1)
