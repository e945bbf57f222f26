#include "reports/findings/places.h"

#include <cmath>

#include "model/kernel_names.h"

namespace accelkit {
namespace {

constexpr size_t most_places = 3;
constexpr double good_part = 0.4;
constexpr double least_part = 0.05;
// PyTorch needs 10 to 500 us to issue an operator, so a gap of 5 ms is other work of the host's.
constexpr int64_t long_gap = 5'000'000;

// Says in logarithmic time how much cost lies in an interval. An occasion's cost is spread evenly.
class CostIndex {
 public:
  explicit CostIndex(std::span<const Occasion> occasions) {
    std::vector<std::pair<int64_t, double>> changes;
    for (const auto& [time, cost] : occasions) {
      const double rate = cost / static_cast<double>(time.length());
      changes.insert(changes.end(), {{time.start, rate}, {time.end, -rate}});
    }
    std::ranges::sort(changes);
    for (const auto& [time, change] : changes) {
      const double rate = points_.empty() ? 0 : points_.back().rate;
      points_.push_back({time, cost_before(time), rate + change});
    }
    if (!points_.empty()) points_.back().rate = 0;
  }

  [[nodiscard]] double cost_in(Interval time) const {
    return cost_before(time.end) - cost_before(time.start);
  }

  // Calls visit(row) for the events that hold any of the cost. They must be in order of start.
  template <class Visit>
  void for_each_with_cost(const Events& events, Visit visit) const {
    constexpr double least_cost = 0.5;
    if (events.empty()) return;
    auto next = std::ranges::upper_bound(points_, events.start(0), {}, &Point::time);
    for (RowIndex row = 0; row < events.size(); ++row) {
      const Interval time = events.time(row);
      while (next != points_.end() && next->time <= time.start) ++next;
      const bool passes_a_point = next != points_.end() && next->time < time.end;
      const double rate = next == points_.begin() ? 0 : next[-1].rate;
      const double cost =
          passes_a_point ? cost_in(time) : rate * static_cast<double>(time.length());
      if (cost >= least_cost) visit(row);
    }
  }

 private:
  struct Point {
    int64_t time;
    double cost_before;
    double rate;  // until the next point
  };

  [[nodiscard]] double cost_before(int64_t time) const {
    const auto next = std::ranges::upper_bound(points_, time, {}, &Point::time);
    if (next == points_.begin()) return 0;
    return next[-1].cost_before + next[-1].rate * static_cast<double>(time - next[-1].time);
  }

  std::vector<Point> points_;
};

// The threads that launch the device's work, and those for which autograd's threads do so.
std::vector<bool> launching_threads(const Rank& rank, const Account& account) {
  std::vector<bool> launches(account.launching_threads.begin(), account.launching_threads.end());
  const std::span<const uint32_t> callers = rank.timeline->backward_callers();
  for (size_t thread = 0; thread < callers.size(); ++thread) {
    if (launches[thread]) launches[callers[thread]] = true;
  }
  return launches;
}

// The instances of a module's class are one place, as are an operator's numbered calls. So are a
// node of the backward pass and the engine's range around it.
std::string_view place_name(std::string_view name) {
  constexpr std::string_view engine = "autograd::engine::evaluate_function: ";
  if (name.starts_with(engine)) name.remove_prefix(engine.size());
  return name.starts_with("nn.Module: ") ? without_number(name) : without_call_ids(name);
}

// The ranges or calls of one name.
struct Candidate {
  IntervalSet with_cost;  // Only the instances that hold some of the cost are kept.
  double time = 0;
};

using Candidates = std::map<std::string_view, Candidate>;

Candidates find_candidates(const Rank& rank, Kind kind, const std::vector<bool>& threads,
                           const CostIndex& costs) {
  const Steps& steps = rank.timeline->steady.steps;
  Candidates candidates;
  std::vector<Candidate*> by_name(rank.trace.names.size());
  const Needs needs = Needs().add(kind, {Value::start, Value::duration, Ref::name, Ref::thread});
  scan_slices(rank.trace, needs, [&](const Slice& slice, Turn& turn) {
    const Events& events = slice[kind];
    std::vector<RowIndex> rows;
    costs.for_each_with_cost(events, [&](RowIndex row) {
      if (threads[events[Ref::thread][row]]) rows.push_back(row);
    });
    turn.wait();
    for (const RowIndex row : rows) {
      Candidate*& candidate = by_name[events[Ref::name][row]];
      if (candidate == nullptr) candidate = &candidates[place_name(slice.name(kind, row))];
      candidate->with_cost.add(events.time(row));
      candidate->time += static_cast<double>(events.duration(row));
    }
  });
  // A step holds everything, so it says nothing.
  std::erase_if(candidates, [&](const auto& entry) {
    return entry.first.empty() || (!steps.is_stand_in && without_number(entry.first) == steps.name);
  });
  for (auto& [name, candidate] : candidates) candidate.with_cost.normalize();
  return candidates;
}

double total_of(std::span<const Occasion> occasions) {
  double total = 0;
  for (const Occasion& occasion : occasions) total += occasion.cost;
  return total;
}

// Removes the parts of the occasions that lie in `place`, and returns their cost.
double take(std::vector<Occasion>& occasions, const IntervalSet& place) {
  const double before = total_of(occasions);
  std::vector<Occasion> left;
  for (const Occasion& occasion : occasions) {
    const double rate = occasion.cost / static_cast<double>(occasion.time.length());
    for_each_uncovered(occasion.time, place.intervals(), std::identity(), [&](Interval part) {
      left.push_back({part, rate * static_cast<double>(part.length())});
    });
  }
  occasions = std::move(left);
  return before - total_of(occasions);
}

class Divider {
 public:
  Divider(const Rank& rank, const Account& account)
      : rank_(rank), threads_(launching_threads(rank, account)) {
    for (const Occasion& occasion : account.occasions.occasions()) {
      (occasion.time.length() >= long_gap ? long_ : short_).push_back(occasion);
    }
    least_cost_ = least_part * static_cast<double>(account.time);
  }

  // Adds places of this kind of event until there are enough, or none is worth naming.
  void add_places(Kind kind, double least_share_of_rest, std::vector<Place>& places) {
    if (places.size() == most_places || cost_left() < least_cost_) return;
    const Candidates candidates = find_candidates(rank_, kind, threads_, index());
    while (places.size() < most_places) {
      const auto* best =
          choose(candidates, std::max(least_cost_, least_share_of_rest * cost_left()));
      if (best == nullptr) return;
      const double in_short = take(short_, best->second.with_cost);
      const double in_long = take(long_, best->second.with_cost);
      places.push_back({std::string(best->first), std::llround(in_short + in_long),
                        kind == Kind::call, in_long > in_short});
    }
  }

  [[nodiscard]] bool is_rest_in_long_gaps() const { return total_of(long_) > total_of(short_); }

 private:
  [[nodiscard]] double cost_left() const { return total_of(short_) + total_of(long_); }

  [[nodiscard]] CostIndex index() const {
    std::vector<Occasion> all = short_;
    all.insert(all.end(), long_.begin(), long_.end());
    return CostIndex(all);
  }

  [[nodiscard]] const Candidates::value_type* choose(const Candidates& candidates,
                                                     double least_cost) const {
    const CostIndex costs = index();
    const double good_cost = good_part * cost_left();
    const Candidates::value_type* best = nullptr;
    std::tuple<double, double> best_score;
    for (const auto& entry : candidates) {
      double held = 0;
      for (const Interval time : entry.second.with_cost.intervals()) held += costs.cost_in(time);
      // Nested ranges may hold the same cost but for rounding, and then the tighter one should win.
      const std::tuple score(std::round(std::min(held / good_cost, 1.0) * 20),
                             held / entry.second.time);
      if (held < least_cost || (best != nullptr && score <= best_score)) continue;
      best = &entry;
      best_score = score;
    }
    return best;
  }

  const Rank& rank_;
  std::vector<bool> threads_;
  std::vector<Occasion> short_;  // These two hold the occasions that no place has taken yet.
  std::vector<Occasion> long_;
  double least_cost_ = 0;
};

}  // namespace

std::vector<Place> places_of(const Rank& rank, const Account& account) {
  Divider divider(rank, account);
  std::vector<Place> places;
  divider.add_places(Kind::range, 0, places);
  // Every gap ends with a launch, so a call is named only where it holds a good part of the rest.
  if (account.may_lie_in_calls) divider.add_places(Kind::call, good_part, places);

  Place rest{.cost = account.time, .has_long_gaps = divider.is_rest_in_long_gaps()};
  for (const Place& place : places) rest.cost -= place.cost;
  if (rest.cost > 0 || places.empty()) places.push_back(rest);
  std::ranges::stable_sort(places, std::greater(), &Place::cost);
  return places;
}

}  // namespace accelkit
