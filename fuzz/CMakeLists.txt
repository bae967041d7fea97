include(${PROJECT_SOURCE_DIR}/cmake/SimtcheckFunctions.cmake)

simtcheck_add_subdirectories(suite campaign)
if(SIMTCHECK_BUILD_TESTS)
  add_subdirectory(properties)
endif()
