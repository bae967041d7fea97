// The source of the target simtcheck::catch2.
#include "simtcheck/catch2.h"
