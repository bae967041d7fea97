simtcheck_add_internal_library(simtcheck_prove simtcheck_exec simtcheck_text)
simtcheck_precompile(simtcheck_prove <sim/exec/machine.h>)
