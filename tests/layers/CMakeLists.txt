# Plants one include in a tree of its own, and expects the layer check to say this of it.
function(add_layer_test name file header expected)
  set(root ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(WRITE ${root}/${file} "#include ${header}\n")
  add_test(NAME layers/${name} COMMAND ${CMAKE_COMMAND} -DROOT=${root} -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)
  string(REPLACE " " "[ \n]+" expected "CMake Error.*${expected}")
  set_tests_properties(layers/${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

add_layer_test(upward sim/decode/a.cpp [["sim/exec/machine.h"]] "sim/decode does not build on sim/exec")
add_layer_test(into-the-simulator cli/a.cpp <sim/exec/machine.h> "cli does not build on sim/exec")
add_layer_test(relative sim/base/a.h [["../exec/machine.h"]] "name it from the project's root")
add_layer_test(cuda sim/host/a.h <cuda_runtime_api.h> "only sim/api may use CUDA's headers")
add_layer_test(new-folder sim/extra/a.cpp <vector> "is in no layer")
