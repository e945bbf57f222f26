// Selects the few candidates that lose least, if each case takes the best of them.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

namespace accelkit::tune {

// The loss of a candidate that failed on a case, or that the constraints forbid there.
inline constexpr double unusable = std::numeric_limits<double>::infinity();

// What each candidate loses on one case, against the best of them there.
struct CaseLosses {
  size_t case_index;
  std::vector<double> by_candidate;
};

// Returns the largest loss that is not `unusable`, or 0.
double largest_loss(const std::vector<CaseLosses>& losses);

// Returns `selected` with one more candidate, and with any exchanged for better ones. Leaving a
// case with no usable candidate weighs more than all losses. Some candidate must be unselected.
std::vector<size_t> with_one_more(std::vector<size_t> selected,
                                  const std::vector<CaseLosses>& losses);

}  // namespace accelkit::tune
