// Takes this process back to an earlier moment when it is about to exit. For a small program that is several times as
// fast as a fork, whose cost is mostly page faults.
//
// Only memory and registers are put back. So every system call is intercepted, and after one that could change anything
// else the process exits as usual. It must have one thread.
#pragma once

namespace simtcheck::sim::host {

// Marks the moment, and returns again after each exit, once `at_exit` has been told its status. False if the process
// is too large for that to pay, or Linux is older than 5.11.
bool mark_for_rewind(void (*at_exit)(int status));

// Between the return of that and this call, system calls are free.
void watch_for_exit();

}  // namespace simtcheck::sim::host
