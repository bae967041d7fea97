// The C library's functions that the simulator must hear of. Each goes on to the real one.
//
// Those that hand a buffer to the kernel borrow it from the page traps. The signal functions keep the traps' signals
// arriving. free() tells whether memory that a graph points to is still there.
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <list>
#include <optional>
#include <utility>

#include "sim/api/entry.h"

namespace simtcheck::sim::api {
namespace {

using Loan = host::PageTraps::Loan;
using Word = uint64_t;  // Every argument and result here fits a register.
using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word);

Function next(const char* name) { return reinterpret_cast<Function>(dlsym(RTLD_NEXT, name)); }

class Loans {
 public:
  Loans(Word vectors, Word count, bool writes) { add(vectors, count, writes); }
  Loans(Word message, bool writes) {
    if (message == 0) return;
    const auto& header = *static_cast<const msghdr*>(pointer_to(message));
    add(address_of(header.msg_iov), header.msg_iovlen, writes);
  }
  Loans(std::initializer_list<Word> words) {
    for (const Word word : words) loans_.at(count_++).emplace(word);
  }

 private:
  void add(Word vectors, Word count, bool writes) {
    if (vectors == 0 || !Loan::may_be_needed() || static_cast<unsigned>(count) > IOV_MAX) return;
    for (const iovec& part : std::span(static_cast<const iovec*>(pointer_to(vectors)), static_cast<unsigned>(count)))
      more_.emplace_back(address_of(part.iov_base), part.iov_len, writes);
  }

  std::array<std::optional<Loan>, 6> loans_;
  size_t count_ = 0;
  std::list<Loan> more_;
};

// A thread that blocks a fault's signal is killed by it, so nothing is lost by leaving these two out.
class WithoutFaults {
 public:
  WithoutFaults(Word how, Word& signals) {
    if (signals == 0 || static_cast<int>(how) == SIG_UNBLOCK) return;
    set_ = *static_cast<const sigset_t*>(pointer_to(signals));
    sigdelset(&set_, SIGSEGV);
    sigdelset(&set_, SIGTRAP);
    signals = address_of(&set_);
  }

 private:
  sigset_t set_{};
};

Word exchange_action(struct sigaction& kept, Word fresh, Word old) {
  const struct sigaction before = kept;
  if (fresh != 0) kept = *static_cast<const struct sigaction*>(pointer_to(fresh));
  if (old != 0) *static_cast<struct sigaction*>(pointer_to(old)) = before;
  return 0;
}

Word exchange_handler(struct sigaction& kept, Word handler) {
  struct sigaction fresh {};
  fresh.sa_handler = reinterpret_cast<sighandler_t>(handler);
  return reinterpret_cast<Word>(std::exchange(kept, fresh).sa_handler);
}

using Free = void (*)(void*);

// dlsym may itself free.
Free real_free() {
  static std::atomic<Free> found = nullptr;
  static std::atomic<bool> is_sought = false;
  if (found == nullptr && !is_sought.exchange(true)) found = reinterpret_cast<Free>(dlsym(RTLD_NEXT, "free"));
  return found;
}

// Each is looked up as the library loads, since a later dlsym would wipe out the program's dlerror().
const Free kFree = real_free();

}  // namespace

SIMTCHECK_EXPORT void simtcheck_free(void* block) __asm__("free");
SIMTCHECK_EXPORT void simtcheck_free(void* block) {
  host::HostPointer::on_free(block);
  if (const Free release = kFree != nullptr ? kFree : real_free()) release(block);
}

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)
#define BEFORE(name, ...)                                                                       \
  static const Function real_##name = next(#name);                                              \
  SIMTCHECK_EXPORT Word before_##name(Word, Word, Word, Word, Word, Word, Word) __asm__(#name); \
  SIMTCHECK_EXPORT Word before_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g) { \
    __VA_ARGS__;                                                                                \
    return (real_##name != nullptr ? real_##name : next(#name))(a, b, c, d, e, f, g);           \
  }

// clang-format off
BEFORE(read, const Loan loan(b, c, true))
BEFORE(__read_chk, const Loan loan(b, c, true))
BEFORE(pread, const Loan loan(b, c, true))
BEFORE(pread64, const Loan loan(b, c, true))
BEFORE(recv, const Loan loan(b, c, true))
BEFORE(recvfrom, const Loan loan(b, c, true))
BEFORE(getrandom, const Loan loan(a, b, true))
BEFORE(fread, const Loan loan(a, b * c, true))
BEFORE(fread_unlocked, const Loan loan(a, b * c, true))
BEFORE(__fread_chk, const Loan loan(a, c * d, true))
BEFORE(readv, const Loans loans(b, c, true))
BEFORE(preadv, const Loans loans(b, c, true))
BEFORE(preadv64, const Loans loans(b, c, true))
BEFORE(recvmsg, const Loans loans(b, true))

BEFORE(write, const Loan loan(b, c))
BEFORE(pwrite, const Loan loan(b, c))
BEFORE(pwrite64, const Loan loan(b, c))
BEFORE(send, const Loan loan(b, c))
BEFORE(sendto, const Loan loan(b, c))
BEFORE(fwrite, const Loan loan(a, b * c))
BEFORE(fwrite_unlocked, const Loan loan(a, b * c))
BEFORE(writev, const Loans loans(b, c, false))
BEFORE(pwritev, const Loans loans(b, c, false))
BEFORE(pwritev64, const Loans loans(b, c, false))
BEFORE(sendmsg, const Loans loans(b, false))

BEFORE(syscall, const Loans loans{b, c, d, e, f, g})
BEFORE(ioctl, const Loan loan(c))
BEFORE(open, const Loan loan(a))
BEFORE(open64, const Loan loan(a))
BEFORE(fopen, const Loan loan(a))
BEFORE(fopen64, const Loan loan(a))
BEFORE(pipe, const Loan loan(a))
BEFORE(stat, const Loans loans{a, b})
BEFORE(stat64, const Loans loans{a, b})
BEFORE(fstat, const Loan loan(b))
BEFORE(fstat64, const Loan loan(b))
BEFORE(mlock, const Loan loan(a))

BEFORE(sigprocmask, const WithoutFaults mask(a, b))
BEFORE(pthread_sigmask, const WithoutFaults mask(a, b))
BEFORE(sigaction, if (auto* kept = host::programs_action(static_cast<int>(a))) return exchange_action(*kept, b, c))
BEFORE(signal, if (auto* kept = host::programs_action(static_cast<int>(a))) return exchange_handler(*kept, b))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)

}  // namespace simtcheck::sim::api
