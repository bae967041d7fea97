set(SIMTCHECK_PYTHON "" CACHE FILEPATH "A Python that has tests/python/requirements.txt. `./dev test --frameworks` sets it")
if(NOT SIMTCHECK_PYTHON)
  return()
endif()

# Those in inside/ run on the simulator. Those in outside/ start it themselves.
set(pytest ${SIMTCHECK_PYTHON} -m pytest -p no:cacheprovider)
get_filename_component(tools ${SIMTCHECK_PYTHON} DIRECTORY)
set(environment PATH=path_list_prepend:${tools} PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin
                PYTHONPATH=set:${PROJECT_BINARY_DIR}/lib/simtcheck/python XDG_CACHE_HOME=set:${CMAKE_CURRENT_BINARY_DIR}/cache
                PYTHONDONTWRITEBYTECODE=unset: PYTHONPYCACHEPREFIX=set:${CMAKE_CURRENT_BINARY_DIR}/bytecode)
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} inside/test_*.py outside/test_*.py)
foreach(test IN LISTS tests)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "python/\\1" name ${test})
  set(flag "")
  if(test MATCHES "^inside")
    set(flag --simtcheck --simtcheck-schedules=2 "--simtcheck-options=--devices 2")
  endif()
  add_test(NAME ${name} COMMAND ${pytest} ${flag} ${CMAKE_CURRENT_SOURCE_DIR}/${test})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${environment}" LABELS frameworks COST 100)
endforeach()
