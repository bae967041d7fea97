// Catch2 2 is one header, and some file must hold its code.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
