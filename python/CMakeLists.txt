# `simtcheck run` puts lib/simtcheck/python on PYTHONPATH. The metadata there is how pytest finds the plugin.
set(folder ${PROJECT_BINARY_DIR}/lib/simtcheck/python)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py py.typed)
foreach(source IN LISTS sources)
  add_custom_command(OUTPUT ${folder}/${source} DEPENDS ${source}
                     COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${folder}/${source})
endforeach()
list(TRANSFORM sources PREPEND ${folder}/)
add_custom_target(simtcheck_python DEPENDS ${sources})
add_dependencies(simtcheck simtcheck_python)

set(metadata ${folder}/simtcheck.dist-info)
file(CONFIGURE OUTPUT ${metadata}/METADATA CONTENT "Metadata-Version: 2.1\nName: simtcheck\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT ${metadata}/entry_points.txt CONTENT "[pytest11]\nsimtcheck = simtcheck._pytest_plugin\n")
