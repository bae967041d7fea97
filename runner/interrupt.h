// Ctrl-C and its kin: SIGINT, SIGTERM and SIGHUP.
#pragma once

namespace simtcheck::runner {

// While any of these exists, such a signal only sets `interruption`. Otherwise it ends the command as usual.
// A signal that the command was told to ignore, as under nohup, stays ignored, and so do the programs that it starts.
// From the first of these on, a file past its size limit is a write error.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  ~InterruptGuard();
};

// A guard for the rest of the command. It hears SIGINT and SIGTERM even if they were ignored, so that a script can
// stop a job that it put in the background.
void catch_interrupts();

// The signal that arrived, or 0. A caller should then report what it has, and stop.
int interruption();

// Thrown out of work that was cut short, by a signal or because it is no longer wanted.
struct Interrupted {};

}  // namespace simtcheck::runner
