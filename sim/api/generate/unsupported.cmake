# Writes OUTPUT: a function that refuses for each name that the toolkit's runtime (CUDART) or driver (CUDA_H) has and
# that our OBJECTS lack. A program then gets a clear message instead of a dynamic linker's.
cmake_minimum_required(VERSION 3.22)

function(defined_functions result)
  execute_process(COMMAND ${NM} --defined-only ${ARGN} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T (__)?cu[A-Za-z0-9_]+" names "${table}")
  list(TRANSFORM names REPLACE " T " "")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

defined_functions(runtime --dynamic ${CUDART})
list(FILTER OBJECTS INCLUDE REGEX "\\.o$")  # Not the precompiled header.
defined_functions(implemented ${OBJECTS})
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/version_specific.txt other_versions REGEX "^[^#]")
list(APPEND runtime ${other_versions})
list(REMOVE_DUPLICATES runtime)
list(REMOVE_ITEM runtime ${implemented})

# The header holds every name, but those for the per-thread default stream only as the argument of a macro.
file(READ ${CUDA_H} header)
string(REGEX MATCHALL "(CUDAAPI +|  |PT[DS][SZ]\\()cu[A-Z][A-Za-z0-9_]+" mentions "${header}")
list(TRANSFORM mentions REPLACE "^PTDS\\((.*)" "\\1_ptds")
list(TRANSFORM mentions REPLACE "^PTSZ\\((.*)" "\\1_ptsz")
list(TRANSFORM mentions REPLACE "^(CUDAAPI)? +" "")
string(REGEX REPLACE "_pt(ds|sz)" "" plain "${mentions}")
set(driver ${mentions} ${plain})
list(REMOVE_DUPLICATES driver)
list(REMOVE_ITEM driver ${implemented})

set(text "#include \"sim/api/unsupported.h\"\nusing namespace simtcheck::sim::api;\n")
string(APPEND text "#define EXPORT extern \"C\" __attribute__((visibility(\"default\"))) int\n")
foreach(name IN LISTS runtime)
  string(APPEND text "EXPORT ${name}() { return unsupported_runtime_function(__func__); }\n")
endforeach()
foreach(name IN LISTS driver)
  string(APPEND text "EXPORT ${name}() { return unsupported_driver_function(__func__, __builtin_return_address(0)); }\n")
endforeach()
file(WRITE ${OUTPUT} "${text}")
