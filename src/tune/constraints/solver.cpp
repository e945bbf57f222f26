// The solver first drops the values that fit no choice of the other parameters. It then builds a
// decision diagram layer by layer, leaving out each range of values that interval arithmetic rules
// out, and merging partial configurations of which the same constraints are left.
#include "tune/constraints/solver.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "tune/constraints/domain.h"

namespace accelkit::tune {
namespace {

// Work is counted by Evaluator::work(), whose unit takes about 10 ns.
constexpr int64_t work_between_polls = 1'000'000;
constexpr int64_t work_of_edge = 10;
constexpr int most_filter_rounds = 8;
// The fraction of a sampled layer's width that its states share evenly.
constexpr double even_part = 0.25;

// These keep the solver's memory to a few hundred megabytes.
constexpr size_t most_edges = 6'000'000;
constexpr size_t most_description_bytes = 32 << 20;

struct WorkLimitReached {};

// A set of partial configurations that can be completed in the same ways.
struct State {
  // One of those configurations is that of the state `parent` in the layer above, extended by
  // `value`.
  uint32_t parent;
  uint32_t value;
  double weight;  // The weight is in proportion to the number of configurations in the set.
};

class Solver {
 public:
  Solver(Evaluator evaluator, const std::vector<Parameter>& parameters,
         const std::function<void()>& poll)
      : evaluator_(std::move(evaluator)), poll_(poll) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      domains_.emplace_back(evaluator_, i, parameters[i].values);
      check_work();
    }
  }
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  // Returns false if it proves that nothing is valid.
  bool filter_domains(int64_t work) {
    work_limit_ = evaluator_.work() + work;
    try {
      for (int round = 0; round < most_filter_rounds; ++round) {
        if (!unassign_all()) return false;
        bool has_shrunk = false;
        for (Domain& domain : domains_) has_shrunk |= filter(domain);
        if (!has_shrunk) break;
      }
    } catch (const WorkLimitReached&) {
      return true;  // The values that were dropped so far were dropped rightly.
    }
    return true;
  }

  Diagram build(const Effort& effort) {
    if (!unassign_all()) return Diagram(true);
    work_limit_ = evaluator_.work() + effort.work;
    is_complete_ = true;
    edges_ = 0;
    states_ = {{{0, 0, 1}}};
    assigned_nodes_.clear();
    std::vector<Diagram::Layer> layers;
    try {
      if (order_.empty()) order_ = choose_order();
      while (layers.size() < order_.size())
        layers.push_back(add_layer(layers.size(), effort.width));
    } catch (const WorkLimitReached&) {
      return Diagram(false);
    }
    return {std::move(layers), is_complete_};
  }

 private:
  void check_work() {
    if (evaluator_.work() > work_limit_) throw WorkLimitReached();
    if (evaluator_.work() < next_poll_) return;
    next_poll_ = evaluator_.work() + work_between_polls;
    poll_();
  }

  bool unassign_all() {
    for (Domain& domain : domains_) {
      if (domain.size() == 0) return false;
      domain.unassign();
    }
    return evaluator_.may_hold(evaluator_.all_nodes());
  }

  // Returns whether it dropped a value.
  bool filter(Domain& domain) {
    std::vector<uint32_t> kept;
    domain.visit(Domain::no_quota, random_, check_work_,
                 [&](uint32_t value, double) { kept.push_back(value); });
    const bool has_shrunk = kept.size() < domain.size();
    if (has_shrunk) domain.keep_only(std::move(kept));
    domain.unassign();
    evaluator_.update(domain.dependents());
    return has_shrunk;
  }

  // The next parameter is one of the constraint that is nearest to being decided, so that few
  // constraints are open at a time. Large domains come last, where bisection solves for them.
  std::vector<size_t> choose_order() {
    std::vector<std::vector<size_t>> roots(domains_.size());
    // For each constraint: whether none of its parameters is placed yet, and how many are left.
    std::map<size_t, std::pair<bool, size_t>> progress;
    for (size_t i = 0; i < domains_.size(); ++i) {
      std::ranges::copy_if(domains_[i].dependents(), std::back_inserter(roots[i]),
                           [&](size_t node) { return evaluator_.is_root(node); });
      for (const size_t root : roots[i]) ++progress.try_emplace(root, true, 0).first->second.second;
    }
    const auto urgency = [&](size_t parameter) {
      std::pair<bool, size_t> nearest{true, SIZE_MAX};
      for (const size_t root : roots[parameter]) nearest = std::min(nearest, progress[root]);
      const size_t size = domains_[parameter].size();
      return std::tuple(size > 1, nearest, size);
    };
    std::vector<size_t> order(domains_.size());
    std::iota(order.begin(), order.end(), 0);
    for (auto next = order.begin(); next != order.end(); ++next) {
      const auto chosen = std::ranges::min_element(next, order.end(), {}, urgency);
      std::rotate(next, chosen, chosen + 1);
      for (const size_t root : roots[*next]) progress[root] = {false, progress[root].second - 1};
      work_limit_ -= order.end() - next;
      check_work();
    }
    return order;
  }

  // Gives the evaluator a partial configuration of the state. `path` has the states through which
  // the previous one led, so that only the parameters that differ are set.
  void enter(size_t depth, uint32_t state, std::vector<uint32_t>& path) {
    size_t same = depth;
    for (; same > 0 && path[same] != state; --same) {
      path[same] = state;
      domains_[order_[same - 1]].assign(states_[same][state].value);
      state = states_[same][state].parent;
    }
    for (; same < depth; ++same) evaluator_.update(domains_[order_[same]].dependents());
  }

  // Returns how many values each state may try, on average. Most of the width is shared in
  // proportion to the number of longer partial configurations that a state represents. The rest is
  // shared evenly, because that number is only a guess at how many whole ones there are. A state
  // that is proven to be a dead end gets no share.
  std::vector<double> shares_of(size_t depth, size_t width) {
    const std::vector<State>& states = states_[depth];
    std::vector<double> shares(states.size(), static_cast<double>(Domain::no_quota));
    if (width == 0) return shares;
    std::vector<uint32_t> path(depth + 1, UINT32_MAX);
    double total = 0;
    double live_states = 0;
    for (uint32_t state = 0; state < states.size(); ++state) {
      enter(depth, state, path);
      const auto span = static_cast<double>(domains_[order_[depth]].open_span(check_work_));
      shares[state] = span * std::max(states[state].weight, DBL_MIN);
      total += shares[state];
      live_states += span > 0 ? 1 : 0;
    }
    for (double& share : shares) {
      if (share > 0)
        share = static_cast<double>(width) *
                ((1 - even_part) * share / total + even_part / live_states);
    }
    return shares;
  }

  Diagram::Layer add_layer(size_t depth, size_t width) {
    std::vector<size_t> nodes;
    std::ranges::set_union(assigned_nodes_, domains_[order_[depth]].dependents(),
                           std::back_inserter(nodes));
    assigned_nodes_ = std::move(nodes);
    std::vector<double> shares = shares_of(depth, width);
    const int64_t work_before = evaluator_.work();
    const bool was_complete = std::exchange(is_complete_, true);
    Diagram::Layer layer = expand(depth, shares);
    // Where most tries fail, as under a rule of divisibility, the sample would die out. The layer
    // is then made again with more tries, as far as half of the remaining work allows.
    const int64_t boost = std::min<int64_t>(
        width / (layer.edges.size() + 1),
        (work_limit_ - evaluator_.work()) / 2 / (evaluator_.work() - work_before + 1));
    if (!is_complete_ && boost > 2) {
      for (double& share : shares) share *= static_cast<double>(boost);
      states_.pop_back();
      is_complete_ = true;
      layer = expand(depth, shares);
    }
    is_complete_ &= was_complete;
    return layer;
  }

  Diagram::Layer expand(size_t depth, const std::vector<double>& shares) {
    Diagram::Layer layer{order_[depth]};
    Domain& domain = domains_[layer.parameter];
    std::vector<State> next;
    std::unordered_map<std::string, uint32_t> by_description;
    std::string description;
    size_t description_bytes = 0;
    const auto add_edge = [&](uint32_t state, uint32_t value, double weight) {
      evaluator_.describe_rest(assigned_nodes_, description);
      const auto [target, is_new] = by_description.try_emplace(description, next.size());
      if (is_new) {
        next.push_back({state, value, 0});
        description_bytes += description.size();
      }
      next[target->second].weight += states_[depth][state].weight * weight;
      layer.edges.push_back({value, target->second, weight});
      work_limit_ -= work_of_edge;
      if (++edges_ > most_edges || description_bytes > most_description_bytes)
        throw WorkLimitReached();
    };

    std::vector<uint32_t> path(depth + 1, UINT32_MAX);
    for (uint32_t state = 0; state < shares.size(); ++state) {
      layer.first_edges.push_back(layer.edges.size());
      if (shares[state] == 0) continue;
      const double chance = std::min(1.0, shares[state]);
      if (chance < 1 && std::uniform_real_distribution()(random_) >= chance) {
        is_complete_ = false;
        continue;
      }
      enter(depth, state, path);
      is_complete_ &= domain.visit(
          static_cast<size_t>(std::ceil(shares[state])), random_, check_work_,
          [&](uint32_t value, double weight) { add_edge(state, value, weight / chance); });
    }
    layer.first_edges.push_back(layer.edges.size());
    double heaviest = 0;
    for (const State& state : next) heaviest = std::max(heaviest, state.weight);
    for (State& state : next) state.weight /= heaviest;
    states_.push_back(std::move(next));
    return layer;
  }

  Evaluator evaluator_;
  const std::function<void()>& poll_;
  const std::function<void()> check_work_ = [this] { check_work(); };
  Random random_;
  std::vector<Domain> domains_;
  std::vector<size_t> order_;  // The parameter of each layer.
  int64_t work_limit_ = INT64_MAX;
  int64_t next_poll_ = work_between_polls;

  // These describe the diagram that is being built.
  std::vector<std::vector<State>> states_;  // The states of each layer.
  // The nodes that depend on the parameters of the layers so far.
  std::vector<size_t> assigned_nodes_;
  size_t edges_ = 0;
  bool is_complete_ = true;
};

}  // namespace

std::span<const Effort> usual_efforts() {
  static constexpr std::array efforts{Effort{20'000'000}, Effort{200'000'000, 10'000},
                                      Effort{300'000'000, 100'000}, Effort{300'000'000}};
  return efforts;
}

Diagram solve(Evaluator evaluator, const std::vector<Parameter>& parameters, size_t enough,
              std::span<const Effort> efforts, const std::function<void()>& poll) {
  Solver solver(std::move(evaluator), parameters, poll);
  Diagram largest(false);
  for (const Effort& effort : efforts) {
    if (effort.width == 0 && !solver.filter_domains(effort.work)) return Diagram(true);
    Diagram diagram = solver.build(effort);
    if (diagram.is_complete() || diagram.size() >= static_cast<double>(enough)) return diagram;
    if (diagram.size() > largest.size()) largest = std::move(diagram);
  }
  return largest;
}

}  // namespace accelkit::tune
