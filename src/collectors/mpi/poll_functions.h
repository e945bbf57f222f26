// The MPI functions that poll, and how to tell that a call found nothing.
#pragma once

#include <iterator>
#include <string_view>

#include "collectors/mpi/arguments.h"

namespace accelkit::mpi {

struct PollFunction {
  std::string_view event;
  capture::Exchange exchange;
  int result_index;                // of the argument that returns a flag, or a count of requests
  int request_index_index = -1;    // of MPI_Testany's, which is undefined if no request was active
  bool takes_one_request = false;  // a null request sets the flag too, and completes nothing
};

inline constexpr PollFunction poll_functions[]{
    {"MPI_Test", capture::Exchange::completion, 1, -1, true},
    {"MPI_Testall", capture::Exchange::completion, 2},
    {"MPI_Testany", capture::Exchange::completion, 3, 2},
    {"MPI_Testsome", capture::Exchange::completion, 2},
    {"MPI_Request_get_status", capture::Exchange::completion, 1},
    {"MPI_Win_test", capture::Exchange::completion, 1},
    {"MPI_Parrived", capture::Exchange::completion, 2},
    {"MPI_Iprobe", capture::Exchange::point_to_point, 3},
    {"MPI_Improbe", capture::Exchange::point_to_point, 3},
};
inline constexpr size_t poll_function_count = std::size(poll_functions);

// The function's place in that list, or poll_function_count if it does not poll.
constexpr size_t poll_slot(std::string_view event) {
  size_t slot = 0;
  while (slot < poll_function_count && poll_functions[slot].event != event) ++slot;
  return slot;
}

inline int int_at(Word address) {
  return *std::bit_cast<const int*>(address);
}

// Ask this before the call, which may free the request. The low half of a handle tells enough.
inline bool polls_null_request(const PollFunction& function, const Word* words) {
  return function.takes_one_request && words[0] != 0 &&
         int_at(words[0]) == static_cast<int>(library().no_request);
}

// Ask this only of a call that succeeded. MPI_UNDEFINED, as a count, is negative.
inline bool found_nothing(const PollFunction& function, const Word* words) {
  const int result = int_at(words[function.result_index]);
  return result == 0 || result == undefined ||
         (function.request_index_index >= 0 &&
          int_at(words[function.request_index_index]) == undefined);
}

}  // namespace accelkit::mpi
