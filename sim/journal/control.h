// The simulator's control interface. A suite finds these with dlsym; on a GPU they are absent.
#pragma once

extern "C" {

// Starts a fresh run under the Options in `options_json`: frees all device memory, streams and events, and resets
// addresses, symbols, clocks and errors. Returns null, or a message that names the bad option.
const char* simtcheck_sim_begin(const char* options_json);

// Finishes queued work and returns the run's Outcome so far as JSON, valid until the next call.
// After `begin`, a hang or a refusal is a sticky CUDA error and an entry here; it never ends the process.
const char* simtcheck_sim_outcome();
}
