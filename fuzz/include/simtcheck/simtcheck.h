// Everything that a file of properties needs. See docs/reference/properties.md.
#pragma once

#include "simtcheck/buffer.h"
#include "simtcheck/case.h"
#include "simtcheck/checks.h"
#include "simtcheck/property.h"
