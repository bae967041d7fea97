// The source of the target simtcheck::gtest.
#include "simtcheck/gtest.h"
