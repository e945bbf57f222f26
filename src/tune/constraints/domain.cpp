#include "tune/constraints/domain.h"

#include <algorithm>
#include <numeric>

namespace accelkit::tune {
namespace {

// Up to this many values, trying each is quicker than bisecting.
constexpr size_t most_scanned = 6;

}  // namespace

struct Domain::Visit {
  Random& random;
  const std::function<void()>& poll;
  const Visitor& visitor;
  bool is_complete = true;
};

Domain::Domain(Evaluator& evaluator, size_t parameter, const std::vector<Value>& values)
    : evaluator_(evaluator),
      parameter_(parameter),
      values_(values),
      dependents_(evaluator.dependents(parameter)) {
  std::vector<uint32_t> all(values.size());
  std::iota(all.begin(), all.end(), 0);
  // Numbers come first, so that they are in order if all text is ruled out later.
  std::ranges::stable_sort(all, {}, [&](uint32_t i) {
    return std::holds_alternative<std::string>(values[i]) ? HUGE_VAL : number_of(values[i]);
  });
  keep_only(std::move(all));
}

void Domain::keep_only(std::vector<uint32_t> values) {
  candidates_ = std::move(values);
  bounds_ = candidates_.empty() ? Bounds() : bounds_of(values_[candidates_[0]]);
  for (const uint32_t value : candidates_) bounds_ = joined(bounds_, bounds_of(values_[value]));
}

void Domain::unassign() {
  if (size() == 1) return assign(candidates_[0]);
  evaluator_.set_bounds(parameter_, bounds_);
}

bool Domain::may_hold(size_t first, size_t end, const std::function<void()>& poll) {
  poll();
  if (end - first == 1) {
    assign(candidates_[first]);
  } else {
    evaluator_.set_bounds(
        parameter_, narrowed(bounds_, values_[candidates_[first]], values_[candidates_[end - 1]]));
  }
  return evaluator_.may_hold(dependents_);
}

// Returns how much of the quota it has used. With a quota of one, it follows one half at random and
// doubles the weight, which is Knuth's estimate of a tree's size.
size_t Domain::bisect(size_t first, size_t end, size_t quota, double weight, Visit& visit) {
  if (end - first <= std::min(quota, most_scanned)) {
    for (size_t i = first; i < end; ++i) {
      if (may_hold(i, i + 1, visit.poll)) visit.visitor(candidates_[i], weight);
    }
    return end - first;
  }
  // Under a limit on a product, the few smallest values have most of the completions. Splitting at
  // the geometric mean keeps a sample from missing them.
  const auto middle = std::clamp<size_t>(std::llround(std::sqrt((first + 1.0) * (end + 1.0))) - 1,
                                         first + 1, end - 1);
  bool has_lower = may_hold(first, middle, visit.poll);
  const bool has_upper = may_hold(middle, end, visit.poll);
  if (!has_lower && !has_upper) return 1;
  if (has_lower && has_upper) {
    if (quota > 1) {
      const size_t used = bisect(first, middle, quota / 2, weight, visit);
      return used + bisect(middle, end, quota - used, weight, visit);
    }
    visit.is_complete = false;
    has_lower = visit.random() % 2 == 0;
    weight *= 2;
  }
  return has_lower ? bisect(first, middle, quota, weight, visit)
                   : bisect(middle, end, quota, weight, visit);
}

size_t Domain::open_span(const std::function<void()>& poll) {
  if (!may_hold(0, size(), poll)) return 0;
  // The steps double, so an end that is open costs one evaluation.
  size_t first = 0;
  size_t end = size();
  for (const bool is_lower : {true, false}) {
    for (size_t step = 1; step > 0 && step < end - first;) {
      if (is_lower ? may_hold(first, first + step, poll) : may_hold(end - step, end, poll)) {
        step /= 2;
        continue;
      }
      first += is_lower ? step : 0;
      end -= is_lower ? 0 : step;
      step = std::min(2 * step, (end - first) / 2);
    }
  }
  return end - first;
}

bool Domain::visit(size_t quota, Random& random, const std::function<void()>& poll,
                   const Visitor& visitor) {
  Visit visit{random, poll, visitor};
  bisect(0, size(), quota, 1, visit);
  return visit.is_complete;
}

}  // namespace accelkit::tune
