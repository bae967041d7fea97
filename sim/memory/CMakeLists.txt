find_package(Boost REQUIRED)
simtcheck_add_internal_library(simtcheck_memory simtcheck_base Boost::headers)
