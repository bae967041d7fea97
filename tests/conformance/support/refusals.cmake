# Checks each row of the table of refused device features in docs/reference/support.md against the simulator.
# Needs SIMTCHECK, LAUNCH and DOCUMENT.
set(module ${CMAKE_CURRENT_LIST_DIR}/unsupported.ptx)

function(launch kernel)
  execute_process(COMMAND ${SIMTCHECK} run -- ${LAUNCH} ${module} ${kernel} RESULT_VARIABLE status ERROR_VARIABLE report)
  set(status ${status} PARENT_SCOPE)
  set(report "${report}" PARENT_SCOPE)
endfunction()

launch(harmless)
if(NOT status EQUAL 0)
  message(SEND_ERROR "Kernels that are never launched must do no harm, but the exit status is ${status}:\n${report}")
endif()

file(READ ${module} ptx)
file(READ ${DOCUMENT} document)
string(REGEX MATCH "\\| Refused in device code \\|[^\n]*\n[^\n]*\n(\\|[^\n]*\n)+" table "${document}")
string(REGEX MATCHALL "\n\\| [^|]+" rows "${table}")
if(NOT rows)
  message(FATAL_ERROR "${DOCUMENT} has no table of refused features")
endif()

foreach(row IN LISTS rows)
  string(REGEX REPLACE "^\n\\| | $" "" feature "${row}")
  string(MAKE_C_IDENTIFIER "${feature}" kernel)
  string(FIND "${ptx}" "// ${feature}\n" position)
  string(SUBSTRING "${ptx}" 0 ${position} before)
  string(REGEX MATCHALL "\n" line_ends "\n${before}")
  list(LENGTH line_ends line)

  launch(${kernel})
  # The kernel's own name must not pass for the feature's.
  string(REGEX REPLACE "kernel ${kernel}" "" reason "${report}")
  if(NOT status EQUAL 125 OR NOT reason MATCHES "${feature}" OR NOT reason MATCHES "[ :]${line}([^0-9]|$)")
    message(SEND_ERROR "Expected exit status 125, '${feature}' and line ${line}, but got ${status}:\n${report}")
  endif()
endforeach()
