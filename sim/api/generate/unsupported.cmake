# Writes OUTPUT, with a function for each name of CUDA's that our OBJECTS lack: those of the toolkit's runtime (CUDART)
# and driver (CUDA_H), and those listed beside this file. It goes on to another if that does the same, and otherwise
# refuses, so that a program gets a clear message instead of a dynamic linker's.
cmake_minimum_required(VERSION 3.22)

function(defined_functions result)
  execute_process(COMMAND ${NM} --defined-only ${ARGN} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T (__)?cu[A-Za-z0-9_]+" names "${table}")
  list(TRANSFORM names REPLACE " T " "")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

function(read_words result file)
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/${file} lines REGEX "^[^#]")
  string(REPLACE " " ";" words "${lines}")
  set(${result} ${words} PARENT_SCOPE)
endfunction()

defined_functions(runtime --dynamic ${CUDART})
list(FILTER OBJECTS INCLUDE REGEX "\\.o$")  # Not the precompiled header.
defined_functions(implemented ${OBJECTS})
read_words(other_versions version_specific.txt)
read_words(cublas cublas_functions.txt)
list(TRANSFORM cublas PREPEND cublas)
list(TRANSFORM cublas APPEND _64 OUTPUT_VARIABLE cublas_64)

# The header holds every name, but those for the per-thread default stream only as the argument of a macro.
file(READ ${CUDA_H} header)
string(REGEX MATCHALL "(CUDAAPI +|  |PT[DS][SZ]\\()cu[A-Z][A-Za-z0-9_]+" mentions "${header}")
list(TRANSFORM mentions REPLACE "^PTDS\\((.*)" "\\1_ptds")
list(TRANSFORM mentions REPLACE "^PTSZ\\((.*)" "\\1_ptsz")
list(TRANSFORM mentions REPLACE "^(CUDAAPI)? +" "")
string(REGEX REPLACE "_pt(ds|sz)" "" plain "${mentions}")
set(names ${runtime} ${other_versions} ${mentions} ${plain} ${cublas} ${cublas_64})

foreach(name IN LISTS implemented)
  set(body_of_${name} ${name})
endforeach()
read_words(shared shared_functions.txt)
while(shared)
  list(POP_FRONT shared name body)
  set(body_of_${name} ${body})
  list(APPEND names ${name})
endwhile()
list(REMOVE_DUPLICATES names)
list(REMOVE_ITEM names ${implemented})

set(text [[
#include "sim/api/unsupported.h"
using namespace simtcheck::sim::api;
using W = uint64_t;
#define EXPORT extern "C" __attribute__((visibility("default"))) int
#define SERVE(name, shown, per_thread, body) \
  int name##_body() __asm__(#body); \
  EXPORT name##_entry(W, W, W, W, W, W, W, W, W, W, W) __asm__(#name); \
  int name##_entry(W a, W b, W c, W d, W e, W f, W g, W h, W i, W j, W k) { \
    return call_as_driver(#shown, per_thread, reinterpret_cast<void*>(name##_body), {a, b, c, d, e, f, g, h, i, j, k}); \
  }
]])
foreach(name IN LISTS names)
  string(REGEX REPLACE "_pt(ds|sz)$" "" plain ${name})
  string(COMPARE NOTEQUAL ${name} ${plain} per_thread)
  if(name MATCHES "^cublas")
    string(APPEND text "EXPORT ${name}() { return unsupported_cublas_function(__func__); }\n")
  elseif(NOT name MATCHES "^cu[A-Z]")
    string(APPEND text "EXPORT ${name}() { return unsupported_runtime_function(__func__); }\n")
  elseif(DEFINED body_of_${plain})
    string(APPEND text "SERVE(${name}, ${plain}, ${per_thread}, ${body_of_${plain}})\n")
  else()
    string(APPEND text
           "EXPORT ${name}() { return unsupported_driver_function(__func__, __builtin_return_address(0)); }\n")
  endif()
endforeach()
file(WRITE ${OUTPUT} "${text}")
