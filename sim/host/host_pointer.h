// Whether the program's own memory is still there, after it gave us a pointer to keep.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <thread>

namespace simtcheck::sim::host {

class HostPointer {
 public:
  // A size marks registered memory, whose pages may be protected. They are opened before the heap takes them back.
  explicit HostPointer(uint64_t address, uint64_t registered_size = 0);
  HostPointer(const HostPointer&) = delete;
  ~HostPointer();

  bool was_freed() const { return freed_; }
  bool is_dead() const { return freed_ || has_returned(); }

  // These two may be called from any thread, with no lock.
  static void on_free(void* block);
  static bool is_registered(uint64_t address);

 private:
  struct Frame {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    uintptr_t function = 0;
    uintptr_t return_address = 0;
  };

  // On this thread's stack, the innermost frame that ends after the address.
  static std::optional<Frame> frame_reaching(uintptr_t address);
  bool has_returned() const;

  const uint64_t address_;
  const uint64_t registered_size_;
  const std::thread::id thread_ = std::this_thread::get_id();
  std::optional<Frame> frame_;
  std::atomic<bool> freed_ = false;
};

}  // namespace simtcheck::sim::host
