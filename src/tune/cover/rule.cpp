// As in CART, a tree is grown too far and then pruned, so a split that pays only with the next is
// found.
#include "tune/cover/rule.h"

#include <algorithm>
#include <bit>
#include <iterator>

namespace accelkit::tune {
namespace {

constexpr size_t least_depth = 6;
constexpr size_t leaves_per_configuration = 3;

// Tiles divide sizes by powers of two, and seldom by larger ones than 2^10.
constexpr int most_trailing_zeros = 10;

// A split displaces an earlier one only if it is better by this share. So a tie goes to the first
// column, and to a bound before a divisor, whatever the rounding.
constexpr double tie_share = 1e-9;

// The sums of the costs of some cases, for each selected candidate.
struct Sums {
  std::vector<double> costs;
  double cases = 0;

  void add(const Sums& other, double sign = 1) {
    costs.resize(other.costs.size());
    for (size_t i = 0; i < costs.size(); ++i) costs[i] += sign * other.costs[i];
    cases += sign * other.cases;
  }

  [[nodiscard]] double least() const { return std::ranges::min(costs); }
};

struct Sample {
  size_t case_index;
  Sums sums;
};

using Samples = std::vector<const Sample*>;

Sums sum_of(const Samples& samples) {
  Sums sums;
  for (const Sample* sample : samples) sums.add(sample->sums);
  return sums;
}

// Finds the condition that saves the most at once. If none saves anything, it is the one whose two
// sides differ most, as in a regression tree, or else the one whose sides are most even.
class SplitFinder {
 public:
  SplitFinder(const Shapes& shapes, const Samples& samples)
      : shapes_(shapes), samples_(samples), all_(sum_of(samples)) {}

  std::optional<Condition> find() && {
    for (size_t column = 0; column < shapes_.columns.size(); ++column) try_values(column);
    for (size_t column = 0; column < shapes_.columns.size(); ++column) {
      if (std::holds_alternative<int64_t>(shapes_.columns[column].values[0])) try_divisors(column);
    }
    return best_;
  }

 private:
  void try_values(size_t column) {
    std::map<Value, Sums> groups;
    for (const Sample* sample : samples_)
      groups[shapes_.columns[column].values[sample->case_index]].add(sample->sums);
    Sums up_to;
    for (const auto& [value, sums] : groups) {
      up_to.add(sums);
      if (std::holds_alternative<std::string>(value)) {
        consider({column, Condition::Kind::equals, value}, sums);
      } else {
        consider({column, Condition::Kind::at_most, value}, up_to);
      }
    }
  }

  void try_divisors(size_t column) {
    std::map<int, Sums, std::greater<>> groups;
    for (const Sample* sample : samples_) {
      const auto value = std::get<int64_t>(shapes_.columns[column].values[sample->case_index]);
      groups[std::min(std::countr_zero(static_cast<uint64_t>(value)), most_trailing_zeros)].add(
          sample->sums);
    }
    Sums multiples;
    for (const auto& [zeros, sums] : groups) {
      multiples.add(sums);
      consider({column, Condition::Kind::multiple_of, int64_t{1} << zeros}, multiples);
    }
  }

  void consider(const Condition& condition, const Sums& inside) {
    if (inside.cases == all_.cases) return;
    Sums outside = all_;
    outside.add(inside, -1);
    const double saving = all_.least() - inside.least() - outside.least();
    const double tie = tie_share * all_.least();
    double squares = tie * tie;
    for (size_t i = 0; i < inside.costs.size(); ++i) {
      const double gap = inside.costs[i] / inside.cases - outside.costs[i] / outside.cases;
      squares += gap * gap;
    }
    const double contrast = squares * inside.cases * outside.cases;
    if (best_ && saving <= saving_ + tie &&
        (saving_ > tie || contrast <= contrast_ * (1 + tie_share)))
      return;
    best_ = condition;
    saving_ = saving;
    contrast_ = contrast;
  }

  const Shapes& shapes_;
  const Samples& samples_;
  Sums all_;
  std::optional<Condition> best_;
  double saving_ = 0;
  double contrast_ = 0;
};

struct GrownNode {
  size_t configuration;
  double cost;  // This is the cost if the node is made a leaf.
  std::optional<Condition> condition = {};
  std::vector<GrownNode> branches = {};
};

GrownNode grow(const Shapes& shapes, const Samples& samples, const std::vector<size_t>& selected,
               size_t depth, double least_gain) {
  const Sums sums = sum_of(samples);
  const auto least = std::ranges::min_element(sums.costs);
  GrownNode node{selected[least - sums.costs.begin()], *least};
  if (depth == 0 || node.cost <= least_gain) return node;
  const std::optional<Condition> condition = SplitFinder(shapes, samples).find();
  if (!condition) return node;
  node.condition = condition;
  for (const bool holds : {true, false}) {
    Samples side;
    std::ranges::copy_if(samples, std::back_inserter(side), [&](const Sample* sample) {
      return condition->holds(shapes.columns[condition->column].values[sample->case_index]) ==
             holds;
    });
    node.branches.push_back(grow(shapes, side, selected, depth - 1, least_gain));
  }
  return node;
}

// Returns the subtree with the least cost, if each split has this price, and that cost.
std::pair<RuleNode, double> pruned(const GrownNode& node, double price) {
  RuleNode split{node.condition};
  double cost = price;
  for (const GrownNode& branch : node.branches) {
    auto [subtree, its_cost] = pruned(branch, price);
    split.branches.push_back(std::move(subtree));
    cost += its_cost;
  }
  if (cost < node.cost && node.condition) return {std::move(split), cost};
  return {{.configuration = node.configuration}, node.cost};
}

size_t best_of(const std::vector<size_t>& selected, const CaseLosses& one) {
  return std::ranges::min(selected, {},
                          [&](size_t candidate) { return one.by_candidate[candidate]; });
}

// A cost is a loss against the best selected candidate. An exception costs more than any loss and
// any split, since a condition also serves the shapes that were not measured.
std::vector<Sample> samples_of(const std::vector<CaseLosses>& losses,
                               const std::vector<size_t>& selected, double least_gain) {
  const double exception = largest_loss(losses) + 4 * least_gain;
  std::vector<Sample> samples;
  for (const CaseLosses& one : losses) {
    const double best = one.by_candidate[best_of(selected, one)];
    if (best == unusable) continue;
    Sample& sample = samples.emplace_back(Sample{one.case_index, {.cases = 1}});
    for (const size_t candidate : selected)
      sample.sums.costs.push_back(std::min(one.by_candidate[candidate] - best, exception));
  }
  return samples;
}

RuleNode fit_tree(const Shapes& shapes, const std::vector<CaseLosses>& losses,
                  const std::vector<size_t>& selected, double least_gain) {
  const std::vector<Sample> samples = samples_of(losses, selected, least_gain);
  if (samples.empty()) return {.configuration = selected[0]};
  Samples all;
  for (const Sample& sample : samples) all.push_back(&sample);
  const GrownNode grown =
      grow(shapes, all, selected, std::max(least_depth, selected.size()), least_gain);
  for (double price = least_gain;; price *= 1.25) {
    RuleNode tree = pruned(grown, price).first;
    if (tree.leaves() <= leaves_per_configuration * selected.size()) return tree;
  }
}

}  // namespace

bool Condition::holds(const Value& value) const {
  if (kind == Kind::multiple_of) return std::get<int64_t>(value) % std::get<int64_t>(operand) == 0;
  return kind == Kind::equals ? value == operand : value <= operand;
}

std::string Condition::text(const std::string& left, const std::string& right) const {
  if (kind == Kind::multiple_of) return left + " % " + right + " == 0";
  return left + (kind == Kind::equals ? " == " : " <= ") + right;
}

const RuleNode& RuleNode::leaf_of(const Shapes& shapes, size_t case_index) const {
  if (!condition) return *this;
  const bool holds = condition->holds(shapes.columns[condition->column].values[case_index]);
  return branches[holds ? 0 : 1].leaf_of(shapes, case_index);
}

size_t RuleNode::leaves() const {
  return condition ? branches[0].leaves() + branches[1].leaves() : 1;
}

std::optional<size_t> Rule::configuration_of(const Shapes& shapes, size_t case_index) const {
  const auto exception = exceptions.find(case_index);
  return exception != exceptions.end() ? exception->second
                                       : tree.leaf_of(shapes, case_index).configuration;
}

Rule fit_rule(const Shapes& shapes, const std::vector<CaseLosses>& losses,
              const std::vector<size_t>& selected, double least_gain) {
  Rule rule{fit_tree(shapes, losses, selected, least_gain)};
  for (const size_t index : shapes.distinct) rule.exceptions[index] = std::nullopt;
  for (const CaseLosses& one : losses) {
    if (one.by_candidate[rule.tree.leaf_of(shapes, one.case_index).configuration] != unusable) {
      rule.exceptions.erase(one.case_index);
    } else if (const size_t best = best_of(selected, one); one.by_candidate[best] != unusable) {
      rule.exceptions[one.case_index] = best;
    }
  }
  return rule;
}

}  // namespace accelkit::tune
