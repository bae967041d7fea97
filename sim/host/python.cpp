#include "sim/host/python.h"

#include <dlfcn.h>

#include <algorithm>
#include <utility>

#include "sim/base/refused.h"

namespace simtcheck::sim::host {
namespace {

template <class Signature>
Signature* find(const char* name) {
  void* function = dlsym(RTLD_DEFAULT, name);
  if (!function) throw Refused(std::string("simtcheck needs CPython 3.10 or later, and this has no ") + name);
  return reinterpret_cast<Signature*>(function);
}

}  // namespace

struct Python::Functions {
  std::string text_of(void* object, const char* name) const {
    void* value = attribute(object, name);
    void* bytes = value ? encode(value) : nullptr;
    std::string text = bytes ? characters(bytes) : "";
    drop(bytes);
    drop(value);
    return text;
  }

  void* (*own_thread)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*holds_lock)() = find<int()>("PyGILState_Check");
  int (*take_lock)() = find<int()>("PyGILState_Ensure");
  void (*give_lock)(int) = find<void(int)>("PyGILState_Release");
  void* (*pause)() = find<void*()>("PyEval_SaveThread");
  void (*resume)(void*) = find<void(void*)>("PyEval_RestoreThread");
  int (*stop_collecting)() = find<int()>("PyGC_Disable");
  int (*collect_again)() = find<int()>("PyGC_Enable");
  void* (*top_frame)(void*) = find<void*(void*)>("PyThreadState_GetFrame");
  void* (*caller_of)(void*) = find<void*(void*)>("PyFrame_GetBack");
  void* (*code_of)(void*) = find<void*(void*)>("PyFrame_GetCode");
  int (*line_of)(void*) = find<int(void*)>("PyFrame_GetLineNumber");
  void* (*attribute)(void*, const char*) = find<void*(void*, const char*)>("PyObject_GetAttrString");
  void* (*encode)(void*) = find<void*(void*)>("PyUnicode_EncodeFSDefault");
  const char* (*characters)(void*) = find<const char*(void*)>("PyBytes_AsString");
  void (*drop)(void*) = find<void(void*)>("Py_DecRef");
};

void Python::follow(std::vector<std::string> library_marks) {
  static const Functions functions;
  library_marks_ = std::move(library_marks);
  functions_ = &functions;
}

bool Python::is_library(std::string_view file) const {
  return std::ranges::any_of(library_marks_, [&](const std::string& mark) { return file.find(mark) != file.npos; });
}

std::optional<SourceLine> Python::calling_line() const {
  void* const thread = functions_ ? functions_->own_thread() : nullptr;
  if (!thread) return std::nullopt;
  const Functions& python = *functions_;
  const int lock = python.take_lock();
  const int collected = python.stop_collecting();  // Looking at a frame allocates, and a collection could free tensors.
  SourceLine found;
  void* frame = python.top_frame(thread);
  while (frame && found.file.empty()) {
    void* code = python.code_of(frame);
    if (std::string file = python.text_of(code, "co_filename"); !is_library(file))
      found = {std::move(file), static_cast<uint32_t>(python.line_of(frame)), python.text_of(code, "co_name")};
    python.drop(code);
    python.drop(std::exchange(frame, python.caller_of(frame)));
  }
  python.drop(frame);
  if (collected != 0) python.collect_again();
  python.give_lock(lock);
  return found;
}

void DeviceMutex::lock() {
  if (mutex_.try_lock()) return;
  const Python::Functions* python = python_.functions_;
  void* const paused = python && python->holds_lock() != 0 ? python->pause() : nullptr;
  mutex_.lock();
  if (paused) python->resume(paused);
}

}  // namespace simtcheck::sim::host
