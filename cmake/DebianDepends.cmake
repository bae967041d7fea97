# Read by CPack. dpkg-shlibdeps finds the oldest version of each library that has all the symbols in use.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

find_program(shlibdeps dpkg-shlibdeps REQUIRED)  # Without it CPack would go on, and name no library.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# The built-in suite asks for NVIDIA's runtime. The simulator stands in for that, so no package must supply it.
set(stand_ins ${CPACK_SIMTCHECK_BINARY_DIR}/stand-ins)
file(MAKE_DIRECTORY ${stand_ins})
foreach(major IN ITEMS 12 13)
  file(CREATE_LINK ../lib/simtcheck/libsimtcheck_cudart${major}.so ${stand_ins}/libcudart.so.${major} SYMBOLIC)
endforeach()
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${stand_ins})

# Suites link this beside the harness, which was compiled against its headers.
execute_process(COMMAND dpkg-query --show [[--showformat=${source:Upstream-Version}]] librapidcheck-dev
                OUTPUT_VARIABLE rapidcheck COMMAND_ERROR_IS_FATAL ANY)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "librapidcheck-dev (>= ${rapidcheck})")
