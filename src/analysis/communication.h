#pragma once

#include <string>

#include "model/labels.h"
#include "model/stored_trace.h"

namespace accelkit {

// Returns the text if it is a POSIX extended regular expression, and throws UsageError otherwise.
std::string checked_pattern(const std::string& text);

// Adds the columns that mark_communication() reads. Call it after all other needs have been added.
void add_communication_needs(Needs& needs);

// Sets Ref::exchange of the kernels that move data between ranks, unless their reader has done so
// from the vendor's own data. Those are the kernels that are named as a communication library names
// its own, those that `pattern` finds, and those that a collective operator launched.
void mark_communication(StoredTrace& trace, const std::string& pattern = "");

// Classifies a function of MPI, NCCL, HCCL or Gloo by its name.
Exchange exchange_of_call(std::string_view function);

// Whether a point-to-point function receives without sending.
inline bool only_receives(std::string_view function) {
  return function.find("ecv") != function.npos && function.find("endrecv") == function.npos;
}

inline bool is_communication(const Events& kernels, RowIndex row) {
  return kernels[Ref::exchange][row] != static_cast<uint32_t>(Exchange::other);
}

}  // namespace accelkit
