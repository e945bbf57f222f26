// This is the k-medoids problem, and its usual heuristic: greedy additions, and then exchanges.
#include "tune/cover/selection.h"

#include <algorithm>

namespace accelkit::tune {
namespace {

// Exchanges nearly always settle in two passes. The limit keeps the time linear in the cases.
constexpr int most_passes = 4;

// Puts the best candidate into one place of the selection, and returns whether that is a new one.
bool refill(std::vector<size_t>& selected, size_t place, const std::vector<CaseLosses>& losses,
            double uncovered) {
  std::vector<double> totals(losses[0].by_candidate.size());
  for (const CaseLosses& one : losses) {
    double of_others = uncovered;
    for (const size_t other : selected) {
      if (other != selected[place]) of_others = std::min(of_others, one.by_candidate[other]);
    }
    for (size_t candidate = 0; candidate < totals.size(); ++candidate)
      totals[candidate] += std::min(of_others, one.by_candidate[candidate]);
  }
  for (const size_t other : selected) {
    if (other != selected[place]) totals[other] = unusable;
  }
  const auto best = std::ranges::min_element(totals);
  if (*best >= totals[selected[place]]) return false;
  selected[place] = best - totals.begin();
  return true;
}

}  // namespace

double largest_loss(const std::vector<CaseLosses>& losses) {
  double largest = 0;
  for (const CaseLosses& one : losses) {
    for (const double loss : one.by_candidate) {
      if (loss != unusable) largest = std::max(largest, loss);
    }
  }
  return largest;
}

std::vector<size_t> with_one_more(std::vector<size_t> selected,
                                  const std::vector<CaseLosses>& losses) {
  const double largest = largest_loss(losses);
  const double uncovered = largest > 0 ? largest * static_cast<double>(losses.size() + 1) : 1;
  size_t unselected = 0;
  while (std::ranges::count(selected, unselected) > 0) ++unselected;
  selected.push_back(unselected);
  bool has_changed = true;
  for (int pass = 0; pass < most_passes && has_changed; ++pass) {
    has_changed = false;
    for (size_t place = selected.size(); place-- > 0;)
      has_changed = refill(selected, place, losses, uncovered) || has_changed;
  }
  return selected;
}

}  // namespace accelkit::tune
