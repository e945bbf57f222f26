#pragma once

#include <string>

#include "trace/labels.h"
#include "trace/trace.h"

namespace accelkit {

// The text, if it is a POSIX extended regular expression. Throws UsageError otherwise.
std::string checked_pattern(const std::string& text);

// Sets Ref::exchange of the kernels that move data between ranks, where their reader did not: those
// that are named as the communication libraries name theirs, and those that `pattern` finds.
void mark_communication(Trace& trace, const std::string& pattern = "");

// By the name of a function of MPI, NCCL, HCCL or Gloo.
Exchange exchange_of_call(std::string_view function);

// Of a point-to-point function.
inline bool only_receives(std::string_view function) {
  return function.find("ecv") != function.npos && function.find("endrecv") == function.npos;
}

inline bool is_communication(const Events& kernels, RowIndex row) {
  return kernels[Ref::exchange][row] != static_cast<uint32_t>(Exchange::other);
}

}  // namespace accelkit
