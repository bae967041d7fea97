# `cmake --install` and CPack. Nothing installed names its own place, so the tree can be moved.
include(CMakePackageConfigHelpers)

# The command looks for the simulator in ../lib/simtcheck, so these folders are not left to GNUInstallDirs.
set(package_dir lib/cmake/simtcheck)
set_target_properties(simtcheck_pool PROPERTIES EXPORT_NAME pool)
install(TARGETS simtcheck simtcheck_harness simtcheck_model simtcheck_device simtcheck_pool simtcheck_gtest
        simtcheck_catch2 EXPORT simtcheck RUNTIME DESTINATION bin ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS simtcheck_sim simtcheck_cudart12 simtcheck_cudart13 simtcheck_driver LIBRARY DESTINATION lib/simtcheck)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/simtcheck/python DESTINATION lib/simtcheck PATTERN __pycache__ EXCLUDE)
if(TARGET simtcheck-properties)
  install(TARGETS simtcheck-properties RUNTIME DESTINATION bin OPTIONAL)
endif()
install(DIRECTORY fuzz/include/ model/include/ device/include/ sim/base/include/ sim/api/include/ DESTINATION include)
install(DIRECTORY docs examples DESTINATION share/doc/simtcheck PATTERN build EXCLUDE PATTERN simtcheck-out EXCLUDE)
install(FILES sim/journal/libraries.supp DESTINATION share/doc/simtcheck)
install(FILES README.md DESTINATION share/doc/simtcheck OPTIONAL)

install(EXPORT simtcheck NAMESPACE simtcheck:: FILE SimtcheckTargets.cmake DESTINATION ${package_dir})
# Code written for a release works with every later one, which tests/release checks.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/simtcheckConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/simtcheckConfig.cmake ${PROJECT_BINARY_DIR}/simtcheckConfigVersion.cmake
              cmake/SimtcheckFunctions.cmake cmake/SimtcheckListTests.cmake DESTINATION ${package_dir})

if(SKBUILD)  # A wheel. `./dev wheel` then copies in the shared libraries that it needs.
  get_target_property(rapidcheck_type rapidcheck TYPE)
  if(rapidcheck_type STREQUAL "STATIC_LIBRARY")
    install(FILES $<TARGET_FILE:rapidcheck> DESTINATION lib/simtcheck RENAME librapidcheck.a)
  endif()
  install(FILES cmake/wheelConfig.cmake DESTINATION ${SKBUILD_DATA_DIR}/${package_dir} RENAME simtcheckConfig.cmake)
  install(FILES ${PROJECT_BINARY_DIR}/simtcheckConfigVersion.cmake DESTINATION ${SKBUILD_DATA_DIR}/${package_dir})
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The simtcheck project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Deterministic CUDA simulator and property-testing harness")
set(CPACK_PACKAGE_DESCRIPTION "Finds races, hangs and memory errors in CUDA code, with no GPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/DebianDepends.cmake)
set(CPACK_SIMTCHECK_BINARY_DIR ${PROJECT_BINARY_DIR})
include(CPack)
