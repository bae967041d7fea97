# The library inside every suite: it runs cases for the `simtcheck` command.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(simtcheck_harness STATIC ${sources})
add_library(simtcheck::harness ALIAS simtcheck_harness)
set_target_properties(simtcheck_harness PROPERTIES EXPORT_NAME harness)
target_include_directories(simtcheck_harness
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/fuzz/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/sim/base/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(simtcheck_harness SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(simtcheck_harness PRIVATE
  rapidcheck ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_features(simtcheck_harness PUBLIC cxx_std_17 cuda_std_17)
target_compile_options(simtcheck_harness PRIVATE -O1 INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
