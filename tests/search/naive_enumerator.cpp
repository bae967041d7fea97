// Tries every order of the threads, every earlier write for each read, every place for each write and every order of
// fence.sc, and keeps what the axioms of the PTX memory model allow. It shares nothing with the simulator.
#include <algorithm>
#include <array>
#include <unordered_set>
#include <vector>

#include "tests/search/small_program.h"

namespace simtcheck::test {
namespace {

constexpr int kSlots = 2 * kMostOperations;  // An operation may be two events.
constexpr int kNone = -1;
constexpr int kInitial = -2;

using Set = uint64_t;
using Relation = std::array<Set, static_cast<size_t>(kMostThreads) * kSlots>;

constexpr Set only(int event) { return Set{1} << event; }

template <class Visit>
void each(Set set, Visit visit) {
  for (; set != 0; set &= set - 1) visit(__builtin_ctzll(set));
}

// Event `n` is in thread `n / kSlots`.
struct Event {
  int8_t word = kNone;
  int8_t source = kNone;
  int8_t rank = 0;  // Of a write, from 1.
  bool acquires = false;
  bool releases = false;
  bool is_blind = false;
  bool is_sc = false;
  bool is_barrier = false;
  int value = 0;
  int addend = 0;  // Of a blind update.

  bool is_fence() const { return word == kNone && acquires; }
  bool is_atomic() const { return word != kNone && word != kWords - 1; }
};

struct State {
  Set present = 0;
  std::array<Event, Relation().size()> events;
  std::array<int, kMostThreads> next{};  // Slots.
  Memory memory{};

  int value_of(int write) const { return write == kInitial ? 0 : events[write].value; }
  int rank_of(int write) const { return write == kInitial ? 0 : events[write].rank; }
  Set in_thread_before(int event) const { return present & (only(event) - only(event / kSlots * kSlots)); }
  Set writes_to(int word) const {
    Set writes = 0;
    each(present,
         [&](int event) { writes |= events[event].word == word && events[event].rank != 0 ? only(event) : 0; });
    return writes;
  }
  int latest(int word) const {
    int last = kInitial;
    each(writes_to(word), [&](int write) { last = events[write].rank > rank_of(last) ? write : last; });
    return last;
  }
  // The writes that a read observes: its source, and those that a chain of updates leads back to.
  Set observed_by(int read) const {
    Set writes = 0;
    for (int8_t write = events[read].source; write >= 0; write = events[write].source) writes |= only(write);
    return writes;
  }
};

void close(Relation& before, Set present) {
  each(present, [&](int middle) {
    each(present, [&](int event) { before[event] |= (before[event] & only(middle)) != 0 ? before[middle] : 0; });
  });
}

// Base causality order, less the order of fence.sc.
Relation synchronisation(const State& state) {
  Relation before{};
  Set barriers = 0;
  each(state.present,
       [&](int event) { barriers |= state.events[event].is_barrier ? state.in_thread_before(event) : 0; });
  each(state.present, [&](int event) {
    const Event& end = state.events[event];
    before[event] = state.in_thread_before(event) | (end.is_barrier ? barriers : 0);
    each(end.acquires ? state.in_thread_before(event) | only(event) : 0, [&](int read) {
      const Event& reading = state.events[read];
      if (!reading.is_atomic() || reading.is_blind || (!end.is_fence() && reading.word != end.word)) return;
      each(state.observed_by(read), [&](int write) {
        each(state.in_thread_before(write) | only(write), [&](int first) {
          const Event& start = state.events[first];
          if (start.releases && (start.is_fence() || start.word == reading.word)) before[event] |= only(first);
        });
      });
    });
  });
  close(before, state.present);
  return before;
}

bool obeys_causality(const State& state, const Relation& base) {
  bool holds = true;
  each(state.present, [&](int event) {
    const Event& own = state.events[event];
    Set causes = base[event];
    each(base[event], [&](int read) { causes |= state.observed_by(read); });
    holds &= (causes & only(event)) == 0;
    if (!own.is_atomic()) return;
    each(causes & state.writes_to(own.word), [&](int write) {
      if (own.source != kNone) holds &= state.events[write].rank <= state.rank_of(own.source);
      if (own.rank != 0) holds &= state.events[write].rank < own.rank;
    });
    if (own.source >= 0) holds &= (base[own.source] & only(event)) == 0;
    if (own.source != kNone && own.rank != 0) holds &= own.rank == state.rank_of(own.source) + 1;
  });
  return holds;
}

bool is_allowed(const State& state, const Relation& synchronised) {
  std::vector<int> fences;
  each(state.present, [&](int event) {
    if (state.events[event].is_sc) fences.push_back(event);
  });
  do {
    Relation base = synchronised;
    for (size_t i = 1; i < fences.size(); ++i) base[fences[i]] |= only(fences[i - 1]);
    if (fences.size() > 1) close(base, state.present);
    if (obeys_causality(state, base)) return true;
  } while (std::next_permutation(fences.begin(), fences.end()));
  return false;
}

bool has_race(const State& state, const Relation& before) {
  bool found = false;
  each(state.writes_to(kWords - 1), [&](int write) {
    each(state.present & ~only(write) & ~before[write],
         [&](int other) { found |= state.events[other].word == kWords - 1 && (before[other] & only(write)) == 0; });
  });
  return found;
}

// A blind update reads whatever comes to lie before it. That must not change what anything else has read.
bool redo_blind_updates(State& state, int word) {
  Set changed = 0;
  int before = kInitial;
  for (int rank = 1; rank <= __builtin_popcountll(state.writes_to(word)); ++rank) {
    each(state.writes_to(word), [&](int write) {
      Event& event = state.events[write];
      if (event.rank != rank) return;
      if (event.is_blind && (event.source != before || (before >= 0 && (changed & only(before)) != 0))) {
        changed |= only(write);
        event.source = static_cast<int8_t>(before);
        event.value = state.value_of(before) + event.addend;
      }
      before = write;
    });
  }
  bool is_unseen = true;
  each(state.present, [&](int read) {
    const Event& event = state.events[read];
    is_unseen &= event.is_blind || event.source < 0 || (changed & only(event.source)) == 0;
  });
  return is_unseen;
}

class Enumerator {
 public:
  explicit Enumerator(const Program& program) : program_(program) {}

  Outcomes run() {
    visit({});
    return outcomes_;
  }

 private:
  // Null once the thread is done.
  const Operation* operation_of(const State& state, int thread) const {
    const int index = state.next[thread] / 2;
    return index < program_.lengths[thread] ? &program_.operations[thread][index] : nullptr;
  }

  int count_threads(auto test) const {
    int count = 0;
    for (int thread = 0; thread < program_.threads; ++thread) count += test(thread) ? 1 : 0;
    return count;
  }

  bool waits_together(const State& state, int thread, int half) const {
    const Operation* operation = operation_of(state, thread);
    return operation != nullptr && operation->code == Code::await_together && state.next[thread] % 2 == half;
  }

  // A round that fails changes nothing, so waits are taken to succeed at once, or else to see the latest values.
  bool hangs(const State& state) const {
    const auto is_zero = [&](int word) { return state.value_of(state.latest(word)) == 0; };
    const int spinning = count_threads([&](int thread) {
      const Operation* operation = operation_of(state, thread);
      if (operation == nullptr || state.next[thread] % 2 != 0) return false;
      return operation->code == Code::await          ? is_zero(operation->word)
             : operation->code == Code::await_either ? is_zero(0) && is_zero(1)
                                                     : operation->code == Code::lock && !is_zero(operation->word);
    });
    const int stopped = count_threads(
        [&](int thread) { return operation_of(state, thread) == nullptr || waits_together(state, thread, 1); });
    const int in_vain = count_threads(
        [&](int thread) { return waits_together(state, thread, 0) && is_zero(operation_of(state, thread)->word); });
    return (spinning != 0 && spinning + stopped == program_.threads) || in_vain == program_.threads;
  }

  void visit(const State& state) {
    std::string key(state.next.begin(), state.next.end());
    each(state.present, [&](int event) {
      key += {static_cast<char>(event), static_cast<char>(state.events[event].source),
              static_cast<char>(state.events[event].rank)};
    });
    if (!visited_.insert(key).second) return;
    const Relation synchronised = synchronisation(state);
    if (!is_allowed(state, synchronised)) return;
    if (has_race(state, synchronised)) outcomes_.insert("race");
    if (hangs(state)) outcomes_.insert("hang");
    if (count_threads([&](int thread) { return operation_of(state, thread) != nullptr; }) == 0) {
      Memory memory = state.memory;
      for (int word = 0; word < kWords; ++word) memory.words[word] = state.value_of(state.latest(word));
      outcomes_.insert(to_text(memory));
    }
    for (int thread = 0; thread < program_.threads; ++thread) {
      if (const Operation* operation = operation_of(state, thread)) step(state, thread, *operation);
    }
    meet(state);
  }

  void meet(State state) {
    const auto saw_something = [&](int thread) { return state.memory.results[thread][state.next[thread] / 2] != 0; };
    if (count_threads([&](int thread) { return waits_together(state, thread, 1); }) != program_.threads ||
        count_threads(saw_something) == 0)
      return;
    for (int thread = 0; thread < program_.threads; ++thread) {
      const int event = thread * kSlots + state.next[thread]++;
      state.present |= only(event);
      state.events[event].is_barrier = program_.placement == Placement::warps;
    }
    visit(state);
  }

  // Adds the event, with a write in every place that it could take.
  void add(const State& state, int thread, const Event& event, bool writes, int result, int slots) {
    const Set others = writes ? state.writes_to(event.word) : 0;
    const int last = __builtin_popcountll(others) + 1;
    for (int rank = event.is_atomic() ? 1 : last; rank <= last; ++rank) {
      State next = state;
      each(others, [&](int write) {
        if (next.events[write].rank >= rank) ++next.events[write].rank;
      });
      const int slot = thread * kSlots + state.next[thread];
      next.present |= only(slot);
      next.events[slot] = event;
      next.events[slot].rank = static_cast<int8_t>(writes ? rank : 0);
      next.memory.results[thread][state.next[thread] / 2] = result;
      next.next[thread] += slots;
      if (!writes || redo_blind_updates(next, event.word)) visit(next);
    }
  }

  void step(const State& state, int thread, const Operation& operation) {
    const int index = state.next[thread] / 2;
    const auto word = static_cast<int8_t>(operation.word);
    switch (operation.code) {
      case Code::store:
      case Code::clear:
      case Code::plain_store:
        return add(state, thread,
                   {.word = word,
                    .releases = operation.orders && operation.code != Code::plain_store,
                    .value = operation.code == Code::clear ? 0 : operation.value},
                   true, 0, 2);
      case Code::plain_load:
        return add(state, thread, {.word = word, .source = static_cast<int8_t>(state.latest(word))}, false,
                   state.value_of(state.latest(word)), 2);
      case Code::fence:
      case Code::fence_sc:
        return add(state, thread, {.acquires = true, .releases = true, .is_sc = operation.code == Code::fence_sc},
                   false, 0, 2);
      case Code::skip_if_zero:
        return add(state, thread, {}, false, 0, index == 0 || state.memory.results[thread][index - 1] == 0 ? 4 : 2);
      default:
        break;
    }
    if (waits_together(state, thread, 1)) return;
    const int from = state.next[thread] % 2 == 0 ? word : 1 - word;
    read(state, thread, operation, from, kInitial);
    each(state.writes_to(from), [&](int write) { read(state, thread, operation, from, write); });
  }

  void read(const State& state, int thread, const Operation& operation, int word, int source) {
    using enum Code;
    const Code code = operation.code;
    const int seen = state.value_of(source);
    const bool is_second = state.next[thread] % 2 != 0;
    const int result = code == reduce ? 0 : seen + state.memory.results[thread][state.next[thread] / 2];
    if (((code == await || is_second) && result == 0) || (code == lock && seen != 0)) return;
    const bool adds = code == Code::add || code == reduce;
    const bool writes = adds || code == exchange || ((code == swap_if_zero || code == lock) && seen == 0);
    this->add(state, thread,
              {.word = static_cast<int8_t>(word),
               .source = static_cast<int8_t>(source),
               .acquires = operation.orders && code != reduce,
               .releases = operation.orders && writes,
               .is_blind = code == reduce,
               .value = operation.value + (adds ? seen : 0),
               .addend = operation.value},
              writes, result, code == await_either || code == await_together ? 1 : 2);
  }

  const Program& program_;
  std::unordered_set<std::string> visited_;
  Outcomes outcomes_;
};

}  // namespace

Outcomes enumerate(const Program& program) { return Enumerator(program).run(); }

}  // namespace simtcheck::test
