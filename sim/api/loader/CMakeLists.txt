pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
simtcheck_add_internal_library(simtcheck_loader PkgConfig::libelf ${CMAKE_DL_LIBS})
target_compile_options(simtcheck_loader PRIVATE -O1)
