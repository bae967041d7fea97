#include "fuzz/suite/worker.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <map>

#include "fuzz/suite/case_state.h"
#include "fuzz/suite/frameworks.h"
#include "fuzz/suite/line_socket.h"
#include "simtcheck/buffer.h"

namespace simtcheck {
namespace {

using detail::CaseState;
using fuzz::Json;

struct Entry {
  void (*body)(Case&);
  PropertyOptions options;
  detail::Runtime runtime;
};

// Filled before main, so it is made on first use.
struct Registry {
  std::map<std::string, Entry> properties;
  std::string error;
};

Registry& registry() {
  static Registry registry;
  return registry;
}

CaseState* current_case = nullptr;

std::string line_of(const Json& json) { return fuzz::json_text(json) + '\n'; }

std::string backend_error(bool on_simulator, const fuzz::SimulatorLink& simulator) {
  if (on_simulator) return simulator.present() ? "" : "the simulator was asked for, and did not load into the suite";
  if (simulator.present()) return "a GPU was asked for, but the simulator is preloaded";
  const std::string error = registry().properties.begin()->second.runtime.open_device();
  return error.empty() ? "" : "--backend gpu needs a GPU, and CUDA finds none that it can use (" + error + ")";
}

Json greeting(bool on_simulator, const fuzz::SimulatorLink& simulator) {
  Json properties = Json::array();
  for (const auto& [name, entry] : registry().properties)
    properties.push_back({name, entry.options.cost, entry.options.exhaustive});
  std::string error = properties.empty() ? "the suite has no properties" : registry().error;
  if (error.empty()) error = backend_error(on_simulator, simulator);
  return {{"protocol", fuzz::kProtocolVersion}, {"properties", properties}, {"error", error}};
}

void run_body(const Entry& entry, CaseState& state) {
  try {
    Case handle(state);
    entry.body(handle);
  } catch (const detail::CaseOver&) {
    return;  // `state` says why.
  } catch (const fuzz::BadField&) {
    throw;
  } catch (const std::exception& error) {
    const bool is_catch2s = std::string_view(error.what()).find("No result capture instance") != std::string::npos;
    detail::record_failure({"", 0, ""}, "exception",
                           is_catch2s ? "Catch2's assertions need <simtcheck/catch2.h> in a property" : error.what());
  } catch (...) {
    detail::record_failure({"", 0, ""}, "exception", "something that is not a std::exception was thrown");
  }
}

Json run_case(const Json& request, fuzz::SimulatorLink* simulator, const fuzz::LineSocket& socket) {
  const Entry& entry = registry().properties.at(request.at("property").get<std::string>());
  fuzz::Fields::Announce announce;
  if (request.at("announce") == true) announce = [&](const Json& news) { socket.write(line_of(news)); };
  CaseState state{{request.at("mode").get<fuzz::Mode>(), request.at("seed").get<uint64_t>(),
                   request.at("index").get<uint64_t>(), Json::parse(request.value("input", "null")), announce},
                  request.at("index").get<uint64_t>(),
                  simulator};
  current_case = &state;
  Json result;
  try {
    run_body(entry, state);
    fuzz::hear_google_test();
    if (state.failure.is_null() && !state.dropped) state.fields.check_names();
  } catch (const fuzz::BadField& bad) {
    result["bad_field"] = bad.message;
  }
  const std::string error = entry.runtime.finish_work();
  if (!error.empty()) detail::record_failure({"", 0, ""}, "cuda-error", error);
  current_case = nullptr;

  result["passed"] = state.failure.is_null();
  result["dropped"] = state.dropped;
  // An error that is still there after it was read is sticky, and only a new process clears it.
  result["spent"] = !simulator && !error.empty() && !entry.runtime.finish_work().empty();
  result["input"] = fuzz::json_text(state.fields.finish());
  if (state.fields.enumerates()) {
    result["inputs"] = state.fields.indices();
    result["is_repeat"] = state.fields.has_digits_left();
  }
  result["sizes"] = state.sizes;
  result["classes"] = state.classes;
  if (request.at("details") == true || !state.failure.is_null()) {
    result["failure"] = state.failure;
    result["notes"] = state.fields.notes();
    for (const auto& [name, content] : state.attachments)
      result["attachments"][name] = std::vector<uint8_t>(content.begin(), content.end());
  }
  return result;
}

}  // namespace

void detail::add_property(const std::string& name, void (*body)(Case&), PropertyOptions options, Runtime runtime) {
  // Names go into globs, file names and CTest's lists.
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("/-_.+").find(c) != std::string::npos;
  };
  if (name.empty() || name[0] == '-' || !std::ranges::all_of(name, plain))
    registry().error = detail::text("the property name \"", name, "\" may hold only letters, digits and / - _ . +");
  if (options.cost == 0) registry().error = detail::text("the cost of ", name, " must be at least 1");
  if (!registry().properties.emplace(name, Entry{body, options, runtime}).second)
    registry().error = detail::text("two properties are named ", name);
}

bool detail::on_simulator() {
  static const bool present = fuzz::SimulatorLink().present();
  return present;
}

void detail::record_failure(const Site& site, const char* kind, const std::string& message) {
  if (!current_case) throw std::logic_error("a check failed outside a property: " + message);
  if (!current_case->failure.is_null()) return;
  current_case->failure = {
      {"kind", kind}, {"file", site.file}, {"line", site.line}, {"code", site.code}, {"message", message}};
}

void detail::fail(const Site& site, const char* kind, const std::string& message) {
  record_failure(site, kind, message);
  throw CaseOver();
}

int fuzz::serve(bool on_simulator) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A case that never ends must not outlive the command.
  const rlimit no_core{0, 0};        // Shrinking a crash repeats it hundreds of times.
  setrlimit(RLIMIT_CORE, &no_core);
  fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC);

  LineSocket socket(kWorkerSocket);
  SimulatorLink link;
  SimulatorLink* simulator = on_simulator ? &link : nullptr;
  socket.write(line_of(greeting(on_simulator, link)));
  while (const std::optional<std::string> request = socket.read()) {
    std::string options = socket.read().value_or("{}");
    try {
      if (simulator) simulator->begin(std::move(options));
    } catch (const std::invalid_argument& error) {
      socket.write(line_of({{"passed", false}, {"bad_options", error.what()}}) + '\n');
      continue;
    }
    const Json result = run_case(Json::parse(*request), simulator, socket);
    std::fflush(stdout);
    socket.write(line_of(result) + (simulator ? simulator->outcome() : "") + '\n');
  }
  return 0;
}

}  // namespace simtcheck
