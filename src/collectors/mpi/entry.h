// What each exported function does. An empty poll may take only 10 ns, so dense polls are counted
// here, inline, with as few instructions as will do. All other calls go on to intercept().
#pragma once

#include <array>

#include "collectors/mpi/intercept.h"
#include "collectors/mpi/routes.h"

namespace accelkit::mpi {

struct RecentPoll {
  const void* caller;
  void* target;
};

// The recorded place from which this thread last called a poll, under its MPI_ or its PMPI_ name.
template <size_t Slot, char Initial>
[[gnu::tls_model("initial-exec")]] constinit thread_local RecentPoll recent_poll{};

template <const Function& Called, class... Words>
[[gnu::always_inline]] inline int count_poll(void* target, Words... arguments) {
  constexpr PollFunction poll = poll_functions[Called.poll_slot];
  const std::array words{arguments...};
  const bool is_null = polls_null_request(poll, words.data());
  is_in_call = true;
  const int result = reinterpret_cast<int (*)(Words...)>(target)(arguments...);
  is_in_call = false;
  const bool is_empty = result == success && (is_null || found_nothing(poll, words.data()));
  if (is_empty && poll_merger.only_counts()) [[likely]] {
    poll_merger.count(Called.poll_slot);
  } else if constexpr (poll.exchange == capture::Exchange::completion) {
    // Its describer reads no argument, so none has to be saved across the call.
    finish_untimed_poll(Called, nullptr, result, is_empty);
  } else {
    finish_untimed_poll(Called, std::array{arguments...}.data(), result, is_empty);
  }
  return result;
}

// `Initial` is the first letter of `symbol`.
template <const Function& Called, char Initial, class... Words>
[[gnu::always_inline]] inline int enter(const char* symbol, const void* caller,
                                        Words... arguments) {
  if constexpr (Called.poll_slot < poll_function_count) {
    // The tick is read first and last, so that our own time is not taken for the program's.
    if (poll_merger.only_counts() && !is_in_call) [[likely]] {
      RecentPoll& recent = recent_poll<Called.poll_slot, Initial>;
      if (recent.caller != caller) [[unlikely]] {
        const Route* route = known_route(symbol, caller);
        if (route != nullptr && route->is_recorded) recent = {caller, route->target};
      }
      if (recent.caller == caller) [[likely]]
        return count_poll<Called>(recent.target, arguments...);
    }
  }
  Word words[sizeof...(Words) + 1]{arguments...};
  return intercept(Called, symbol, caller, words);
}

}  // namespace accelkit::mpi
