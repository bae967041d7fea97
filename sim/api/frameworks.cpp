// What simtcheck's Python package calls. python/simtcheck/_simulator.py is the other side, and ships with this one.
#include <boost/algorithm/string/split.hpp>
#include <exception>
#include <set>

#include "sim/api/conversions.h"
#include "sim/base/refused.h"
#include "sim/host/capture.h"
#include "sim/host/operators.h"
#include "sim/text/text.h"

namespace simtcheck::sim::api {
namespace {

// Reports keep only a view of an operation's name.
const char* lasting(const char* name) {
  static std::set<std::string, std::less<>> names;
  const host::CallLock lock(caller());
  const auto found = names.find(std::string_view(name));
  return (found != names.end() ? found : names.emplace(name).first)->c_str();
}

// For each: its address, its copy, its states, its element's size, its rank, and a stride and a size for each axis.
std::vector<host::TensorView> unpack(std::span<const uint64_t> words) {
  std::vector<host::TensorView> tensors;
  while (!words.empty()) {
    tensors.push_back({words[0], static_cast<std::byte*>(pointer_to(words[1])),
                       static_cast<Definedness*>(pointer_to(words[2])), words[3]});
    const auto axes = words.subspan(5, 2 * words[4]);
    for (size_t at = 0; at < axes.size(); at += 2) tensors.back().axes.push_back({axes[at], axes[at + 1]});
    words = words.subspan(5 + axes.size());
  }
  return tensors;
}

// An operator in a graph is computed while the device is at its node. What that throws cannot pass through Python.
struct Node {
  DeviceBytes& device;
  std::exception_ptr thrown;
};
thread_local Node* node = nullptr;

enum class Pace : bool { queue, finish };

Error perform(const char* name, void* stream, Pace pace, std::function<void(DeviceBytes&)> work) {
  if (node) {
    try {
      if (!node->thrown) work(node->device);
    } catch (...) {
      node->thrown = std::current_exception();
    }
    return node->thrown ? Error::illegal_address : Error::none;
  }
  return caller().enter(lasting(name), Sticky::fails, [&] {
    host::Stream& on = host::stream_of(caller(), handle_of(stream));
    on.submit(caller(), host::ComputeWork{std::move(work), static_cast<uint32_t>(on.context.device.ordinal)});
    if (pace == Pace::finish) process().waiting.wait_for({on.clock(), {}});
  });
}

}  // namespace

// `library_marks` has one a line. Null says that the interpreter is about to end.
SIMTCHECK_EXPORT void simtcheck_sim_follow_python(const char* library_marks) {
  caller().enter(__func__, Sticky::ignored, [&] {
    host::Python& python = process().run.sites().python;
    std::vector<std::string> marks;
    if (!library_marks) return python.stop_following();
    python.follow(boost::split(marks, std::string_view(library_marks), [](char c) { return c == '\n'; }));
  });
}

SIMTCHECK_EXPORT void simtcheck_sim_refuse(const char* message) {
  if (node) {
    node->thrown = std::make_exception_ptr(Refused(message));
  } else {
    caller().enter(__func__, Sticky::ignored, [&] { caller().refuse(message); });
  }
}

// ---- Tests ----

SIMTCHECK_EXPORT void simtcheck_sim_reschedule(uint64_t seed, int audience) {
  caller().enter(__func__, Sticky::ignored,
                 [&] { process().reschedule(seed, static_cast<host::Run::Audience>(audience)); });
  last_error() = Error::none;
}

// Runs the queued work. The text of what the test has not heard of yet is valid until this thread's next call.
SIMTCHECK_EXPORT const char* simtcheck_sim_news(int* has_findings) {
  thread_local std::string text;
  caller().enter(__func__, Sticky::ignored, [] { process().catch_up(); });
  const host::CallLock lock(caller());
  const Outcome news = process().run.take_news();
  text = news_text(news);
  *has_findings = news.findings.empty() ? 0 : 1;
  return text.c_str();
}

// Gives the seed, and the launches and operators so far.
SIMTCHECK_EXPORT void simtcheck_sim_progress(uint64_t* words) {
  caller().enter(__func__, Sticky::ignored, [&] {
    host::Run& run = process().run;
    std::ranges::copy(std::array{run.options().schedule.seed, run.launches(), run.operators()}, words);
  });
}

// ---- Memory. The first four have the types that PyTorch's pluggable allocator asks for. ----

// A tensor can still be made after a fault, so that the error which the program sees is the fault's.
SIMTCHECK_EXPORT void* simtcheck_sim_allocate_tensor(size_t size, int /*device*/, void* stream) {
  uint64_t address = 0;
  caller().enter("a tensor's allocation", Sticky::ignored, [&] {
    try {
      address = process().tensors.allocate(caller(), size, handle_of(stream));
    } catch (const host::Failure& failure) {
      if (failure.error != Error::out_of_memory) throw;
      caller().refuse("the simulated device has no room for a tensor of " + std::to_string(size) + " bytes");
    }
  });
  return pointer_to(address);
}

SIMTCHECK_EXPORT void simtcheck_sim_release_tensor(void* block, size_t /*size*/, int /*device*/, void* /*stream*/) {
  caller().enter(__func__, Sticky::ignored, [&] { process().tensors.release(caller(), address_of(block)); });
}

SIMTCHECK_EXPORT void simtcheck_sim_record_stream(void* block, void* stream) {
  caller().enter(__func__, Sticky::ignored,
                 [&] { process().tensors.record_stream(caller(), address_of(block), handle_of(stream)); });
}

SIMTCHECK_EXPORT void simtcheck_sim_empty_cache() {
  caller().enter(__func__, Sticky::fails, [] { process().tensors.empty_cache(); });
}

SIMTCHECK_EXPORT uint64_t simtcheck_sim_tensor_bytes(int device, int peak) {
  const host::CallLock lock(caller());
  const auto& usage = process().tensors.usage(device);
  return peak != 0 ? usage.peak : usage.bytes;
}

SIMTCHECK_EXPORT void simtcheck_sim_reset_peak(int device) {
  const host::CallLock lock(caller());
  auto& usage = process().tensors.usage(device);
  usage.peak = usage.bytes;
}

// ---- Operators. Each returns 0, or an error that a finding or a refusal explains. ----

// `blame` is all zero if every byte was defined.
SIMTCHECK_EXPORT int simtcheck_sim_read_tensors(const char* name, void* stream, const uint64_t* words, size_t count,
                                                Taint* blame) {
  *blame = {};
  return static_cast<int>(perform(name, stream, Pace::finish, [&](DeviceBytes& device) {
    host::read_tensors(device, unpack({words, count}), *blame);
  }));
}

SIMTCHECK_EXPORT int simtcheck_sim_write_tensors(const char* name, void* stream, const uint64_t* words, size_t count,
                                                 const Taint* blame) {
  {
    const host::CallLock lock(caller());
    process().run.count_operator();
  }
  return static_cast<int>(perform(name, stream, Pace::queue, host::tensor_writer(unpack({words, count}), *blame)));
}

SIMTCHECK_EXPORT int simtcheck_sim_report_misled(const char* name, void* stream, const Taint* blame) {
  return static_cast<int>(
      perform(name, stream, Pace::finish, [&](DeviceBytes& device) { device.report_misled(*blame); }));
}

// Each launch of the graph calls `compute`, which makes the three calls above.
SIMTCHECK_EXPORT int simtcheck_sim_capture_operator(const char* name, void* stream, void (*compute)()) {
  return static_cast<int>(perform(name, stream, Pace::queue, [compute](DeviceBytes& device) {
    if (!process().run.sites().python.is_followed()) return;  // It has ended, and nothing will read the result.
    Node reached{device};
    node = &reached;
    compute();
    node = nullptr;
    if (reached.thrown) std::rethrow_exception(reached.thrown);
  }));
}

}  // namespace simtcheck::sim::api
