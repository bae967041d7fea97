# A wheel puts this in lib/cmake/simtcheck of the environment, where find_package looks once that is activated.
file(GLOB simtcheck_configs ${CMAKE_CURRENT_LIST_DIR}/../../python3*/*-packages/simtcheck/lib/cmake/simtcheck/simtcheckConfig.cmake)
list(GET simtcheck_configs 0 simtcheck_config)
include(${simtcheck_config})
