#include "analysis/main_threads.h"

#include <numeric>

#include "analysis/call_roles.h"

namespace accelkit {
namespace {

enum class Habit : uint8_t { none, launch, wait };

Habit habit_of(const std::string& call) {
  const CallRole role = role_of_call(call);
  if (role == CallRole::queue_wait || role == CallRole::event_wait ||
      role == CallRole::blocking_transfer || call.starts_with("MPI_"))
    return Habit::wait;
  const bool is_launch = role == CallRole::async_transfer || role == CallRole::queued_transfer ||
                         role == CallRole::launch || call.find("Launch") != call.npos ||
                         call.find("Execute") != call.npos || call.starts_with("aclnn");
  return is_launch ? Habit::launch : Habit::none;
}

}  // namespace

std::vector<ThreadUse> survey_threads(const StoredTrace& trace) {
  std::vector<ThreadUse> uses(trace.threads.size());
  NameCache<Habit> habit(trace.names, habit_of);
  for (const Kind kind : {Kind::call, Kind::communication, Kind::range}) {
    for (const EventBlock& block : trace[kind].blocks()) {
      // Most blocks are all of one thread, and can tell nothing new once that has waited.
      const auto [first, last] = block.extremes(Ref::thread);
      if (first == last && (kind == Kind::range || uses[first].waits)) {
        uses[first].events += block.size();
        continue;
      }
      const Events events = block.unpack({Ref::thread, Ref::name});
      for (RowIndex row = 0; row < events.size(); ++row) {
        ThreadUse& use = uses[events[Ref::thread][row]];
        const Habit own = kind == Kind::range ? Habit::none : habit(events[Ref::name][row]);
        use.launches |= own == Habit::launch;
        use.waits |= own == Habit::wait;
        use.events += kind == Kind::range || own != Habit::none ? 1 : 0;
      }
    }
  }
  return uses;
}

std::vector<uint32_t> main_thread_candidates(std::span<const ThreadUse> uses, const Steps& steps,
                                             std::span<const uint32_t> callers) {
  std::vector<uint32_t> threads(uses.size());
  std::iota(threads.begin(), threads.end(), 0);
  std::ranges::sort(threads, std::greater(), [&](uint32_t thread) {
    return std::tuple(!steps.list.empty() && thread == steps.thread, callers[thread] == thread,
                      uses[thread].waits, uses[thread].events, thread);
  });
  return threads;
}

std::vector<bool> find_main_threads(const StoredTrace& trace, const Steps& steps,
                                    std::span<const uint32_t> callers) {
  const uint32_t main = steps.list.empty()
                            ? main_thread_candidates(survey_threads(trace), steps, callers).front()
                            : steps.thread;
  std::vector<bool> threads(callers.size());
  for (size_t thread = 0; thread < callers.size(); ++thread)
    threads[thread] = thread == main || callers[thread] == main;
  return threads;
}

}  // namespace accelkit
