# The built-in suite is every file here. For quick work, the target suite-FAMILY holds only the files FAMILY_*, and
# suite-FILE only that file: `simtcheck fuzz --suite build/bin/suite-reduce`.
file(GLOB sources CONFIGURE_DEPENDS *.cu *.cpp)
find_package(EXPAT REQUIRED)
set(libraries simtcheck::harness CUDA::cudart simtcheck::model simtcheck::device EXPAT::EXPAT)
set(CMAKE_CXX_FLAGS_RELEASE "-O1")

foreach(source IN LISTS sources)
  get_filename_component(stem ${source} NAME_WE)
  string(REGEX REPLACE "_.*" "" family ${stem})
  add_library(properties_${stem} OBJECT ${source})
  target_link_libraries(properties_${stem} PRIVATE ${libraries})
  list(APPEND parts ${family} ${stem})
  foreach(part IN ITEMS all ${family} ${stem})
    list(APPEND objects_${part} $<TARGET_OBJECTS:properties_${stem}>)
  endforeach()
endforeach()
if(NOT sources)
  return()
endif()

list(REMOVE_DUPLICATES parts)
foreach(part IN LISTS parts)
  list(REMOVE_DUPLICATES objects_${part})
  simtcheck_add_suite(suite-${part} SOURCES ${objects_${part}} LIBRARIES ${libraries} NO_TESTS)
  set_target_properties(suite-${part} PROPERTIES EXCLUDE_FROM_ALL ON)
endforeach()

simtcheck_add_suite(simtcheck-properties SOURCES ${objects_all} LIBRARIES ${libraries}
                    TEST_PREFIX property/ CASES 100 PROVE ^proof/ SAVED_CASES ${PROJECT_SOURCE_DIR}/tests/cases)
