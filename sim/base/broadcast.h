#pragma once

#include <memory>
#include <tuple>
#include <utility>
#include <vector>

namespace simtcheck::sim {

// Hands each event to the listeners that have a member `on(const Event&)` for it, in the order that they were added.
// An event that nobody listens to costs one comparison.
template <class... Events>
class Broadcast {
 public:
  template <class Listener>
  void subscribe(Listener& listener) {
    (subscribe_to<Events>(listener), ...);
  }

  // Makes a listener that lives as long as this does.
  template <class Listener, class... Arguments>
  void add(Arguments&&... arguments) {
    auto listener = std::make_shared<Listener>(std::forward<Arguments>(arguments)...);
    subscribe(*listener);
    owned_.push_back(std::move(listener));
  }

  template <class Event>
  bool heard() const {
    return !std::get<Channel<Event>>(channels_).empty();
  }

  template <class Event>
  void emit(const Event& event) const {
    for (const auto& [listener, tell] : std::get<Channel<Event>>(channels_)) tell(listener, event);
  }

 private:
  template <class Event>
  using Channel = std::vector<std::pair<void*, void (*)(void*, const Event&)>>;

  template <class Event, class Listener>
  void subscribe_to(Listener& listener) {
    if constexpr (requires(const Event& event) { listener.on(event); }) {
      std::get<Channel<Event>>(channels_).emplace_back(
          &listener, [](void* self, const Event& event) { static_cast<Listener*>(self)->on(event); });
    }
  }

  std::tuple<Channel<Events>...> channels_;
  std::vector<std::shared_ptr<void>> owned_;
};

}  // namespace simtcheck::sim
