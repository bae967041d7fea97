simtcheck_add_unit_test(tiling SOURCES examples_test.cpp LIBRARIES simtcheck_model simtcheck_device CUDA::toolkit)

function(add_draw_test name expected)
  add_test(NAME draw/${name} COMMAND sh -c [["$@"; echo status $?]] - $<TARGET_FILE:simtcheck> draw ${ARGN})
  set_tests_properties(draw/${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()
add_draw_test(chosen-tile "tile \\(21,6\\).*600 indices on 640 lanes.*status 0" tiling 100,6)
add_draw_test(shared-cells ">T0\\+<.*status 0" threads "(2,2):(0,1)" --rows 2)
add_draw_test(refuses-too-many-cells "more than 65536 cells.*status 125" layout "(4000000,4000000):(1,0)")
add_draw_test(refuses-overlapping-swizzle "SHIFT at least BITS.*status 125" layout 64:1 --swizzle 3,3,2)

# The pictures in docs/ are what the command draws.
function(add_picture_test name)
  add_test(NAME draw/docs-${name}
           COMMAND sh -c [["$@" | cmp - "$0"]] ${PROJECT_SOURCE_DIR}/docs/library/pictures/${name}.svg $<TARGET_FILE:simtcheck>
                   draw ${ARGN})
endfunction()
add_picture_test(tiling tiling 22,6 --tile 8,4)
add_picture_test(swizzle layout "(8,8):(8,1)" --swizzle 3,0,3)
add_picture_test(mma-a threads mma-a)
