simtcheck_add_internal_library(simtcheck_base)
target_include_directories(simtcheck_base PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
