// Failed assertions of GoogleTest and Catch2 inside a property. The suite need have neither.
#pragma once

namespace simtcheck::fuzz {

// Fails the running case if an assertion of GoogleTest's has failed since the last call.
void hear_google_test();

// Calls `serve`, inside a test of Catch2's if the suite has simtcheck/catch2.h.
int serve_in_framework(int (*serve)());

}  // namespace simtcheck::fuzz
