#pragma once

#include "collectors/mpi/arguments.h"
#include "collectors/mpi/poll_merger.h"
#include "collectors/mpi/routes.h"

namespace accelkit::mpi {

enum class Treatment {
  recorded,
  noted,         // not recorded, but described once it has succeeded
  noted_before,  // it frees a handle, which another thread may get at once
};

struct Function {
  const char* event;
  Treatment treatment;
  capture::Exchange exchange;
  Describe describe;
  int status_index;  // negative if the describer reads none
  bool has_large_counts;
  size_t poll_slot;  // poll_function_count if it does not poll
  int (*forward)(void* target, const Word* words);
};

[[gnu::visibility("hidden"), gnu::tls_model("initial-exec")]]
inline constinit thread_local bool is_in_call = false;

template <size_t Arity>
[[gnu::always_inline]] inline int call_with(void* target, const Word* words) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return reinterpret_cast<int (*)(decltype(Word{Index})...)>(target)(words[Index]...);
  }(std::make_index_sequence<Arity>{});
}

// Makes the call that `caller` made to `symbol`, which is the function's MPI_ or PMPI_ name.
int intercept(const Function& function, const char* symbol, const void* caller, Word* words);

// Records a poll that was not timed, and that found something, failed, or met a tick.
void finish_untimed_poll(const Function& function, const Word* words, int result, bool is_empty);

// As intercept(). An empty poll may take only 30 ns, so dense ones are counted here, inline.
template <const Function& Called, size_t Arity>
[[gnu::always_inline]] inline int enter(const char* symbol, const void* caller, Word* words) {
  constexpr size_t slot = Called.poll_slot;
  if constexpr (slot < poll_function_count) {
    // The tick is read first and last, so that our own time is not taken for the program's.
    const Route* route = poll_merger.only_counts() ? known_route(symbol, caller) : nullptr;
    if (route != nullptr && route->is_recorded && !is_in_call) [[likely]] {
      constexpr PollFunction poll = poll_functions[slot];
      const bool is_null = polls_null_request(poll, words);
      is_in_call = true;
      const int result = call_with<Arity>(route->target, words);
      is_in_call = false;
      const bool is_empty = result == success && (is_null || found_nothing(poll, words));
      if (is_empty && poll_merger.only_counts()) [[likely]] {
        poll_merger.count(slot);
      } else {
        finish_untimed_poll(Called, words, result, is_empty);
      }
      return result;
    }
  }
  return intercept(Called, symbol, caller, words);
}

}  // namespace accelkit::mpi
