# Every library depends on this, through simtcheck_base. It takes a tenth of a second, so it simply runs each time.
add_custom_target(simtcheck_layers
                  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
                  COMMENT "Checking the layers")

simtcheck_add_subdirectories(*)
add_dependencies(simtcheck_base simtcheck_layers)
