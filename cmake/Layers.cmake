# The layers, from the bottom. Each row names a folder and the folders that it builds on. A file may include its own
# layer, those, and all that they build on in turn. docs/internals.md says what each is for.
set(SIMTCHECK_LAYERS
    "sim/base"
    "sim/ptx      sim/base"
    "sim/binary   sim/base"
    "sim/text     sim/base"
    "sim/schedule sim/base"
    "sim/journal  sim/text"
    "sim/mutate   sim/ptx"
    "sim/isa      sim/ptx"
    "sim/memory   sim/ptx"
    "sim/decode   sim/isa sim/memory sim/mutate"
    "sim/order    sim/memory"
    "sim/exec     sim/decode sim/order sim/schedule"
    "sim/check    sim/exec sim/text"
    "sim/prove    sim/exec sim/text"
    "sim/host     sim/check sim/prove sim/binary sim/journal"
    "sim/api      sim/host"
    "runner       sim/journal sim/mutate"
    "fuzz         runner"
    "cli          fuzz")
