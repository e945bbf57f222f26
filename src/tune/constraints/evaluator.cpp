#include "tune/constraints/evaluator.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"

namespace accelkit::tune {
namespace {

// An exception takes about as long as this many operations.
constexpr int64_t work_of_failure = 200;

template <class Number>
void append_bytes(std::string& text, Number number) {
  text.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void append_value(std::string& text, const Value& value) {
  text += static_cast<char>(value.index());
  if (const auto* whole = std::get_if<int64_t>(&value)) return append_bytes(text, *whole);
  if (const auto* number = std::get_if<double>(&value)) return append_bytes(text, *number);
  append_bytes(text, std::get<std::string>(value).size());
  text += std::get<std::string>(value);
}

}  // namespace

Evaluator::Evaluator(const Spec& spec, const std::map<std::string, Value>& constants)
    : nodes_(spec.parameters.size()) {
  for (size_t i = 0; i < spec.parameters.size(); ++i) {
    const Parameter& parameter = spec.parameters[i];
    named_nodes_[parameter.name] = i;
    nodes_[i].is_boolean = true;
    for (size_t value = 0; value < parameter.values.size() && nodes_[i].is_boolean; ++value)
      nodes_[i].is_boolean = parameter.is_boolean(value);
  }
  for (const auto& [name, value] : constants) {
    named_nodes_[name] = nodes_.size();
    nodes_.push_back({.constant = value});
  }
  for (const auto& [name, text] : spec.derived)
    named_nodes_[name] = add_root(text, Demand::defined);
  for (const std::string& text : spec.constraints) add_root(text, Demand::truth);
  demands_.resize(nodes_.size());
  needed_by_.resize(nodes_.size());
  all_nodes_.resize(nodes_.size());
  std::iota(all_nodes_.begin(), all_nodes_.end(), 0);
  for (const Node& node : nodes_) results_.push_back({Result::State::known, node.constant});
}

size_t Evaluator::add_root(const std::string& text, Demand demand) {
  const size_t root = parse_expression(text, nodes_, [&](const std::string& name) {
    const auto named = named_nodes_.find(name);
    if (named == named_nodes_.end()) throw Error("{} has no value yet", name);
    return named->second;
  });
  demands_.resize(nodes_.size());
  demands_[root] = std::max(demands_[root], demand);
  root_texts_.emplace_back(root, text);
  return root;
}

void Evaluator::set_value(size_t parameter, const Value& value) {
  results_[parameter].state = Result::State::known;
  results_[parameter].value = value;
}

void Evaluator::set_bounds(size_t parameter, const Bounds& bounds) {
  results_[parameter].state = Result::State::bounded;
  results_[parameter].bounds = bounds;
}

Bounds Evaluator::bounds_at(size_t node) const {
  const Result& result = results_[node];
  if (result.has_failed()) return {};
  return result.state == Result::State::known ? bounds_of(result.value) : result.bounds;
}

Value Evaluator::compute(const Node& node) const {
  if (node.kind == Node::Kind::call) {
    std::vector<Value> arguments;
    for (const size_t operand : node.operands) arguments.push_back(results_[operand].value);
    return node.function(arguments);
  }
  Value value =
      node.operators[0].compute(results_[node.operands[0]].value, results_[node.operands[1]].value);
  for (size_t i = 1; i < node.operators.size(); ++i)
    value = node.operators[i].compute(value, results_[node.operands[i + 1]].value);
  return value;
}

Bounds Evaluator::bound(const Node& node) const {
  if (node.kind == Node::Kind::call) {
    std::vector<Bounds> arguments;
    for (const size_t operand : node.operands) arguments.push_back(bounds_at(operand));
    return bounds_of_call(node.function_name, node.function, arguments);
  }
  Bounds bounds = bounds_at(node.operands[0]);
  for (size_t i = 0; i < node.operators.size(); ++i)
    bounds = node.operators[i].bound(bounds, bounds_at(node.operands[i + 1]));
  return bounds;
}

// Both branches have been computed, but only a failure of the chosen one counts.
void Evaluator::choose(const Node& node, Result& result) const {
  const Result& condition = results_[node.operands[0]];
  if (condition.state != Result::State::bounded) {
    result = condition.has_failed() ? condition
                                    : results_[node.operands[is_true(condition.value) ? 1 : 2]];
    return;
  }
  const auto branch = [&](bool truth) {
    const size_t operand = node.operands[truth ? 1 : 2];
    return operand == node.operands[0] ? given_truth(condition.bounds, truth) : bounds_at(operand);
  };
  const std::optional<bool> truth = truth_of(condition.bounds);
  result.state = Result::State::bounded;
  result.bounds = truth ? branch(*truth) : joined(branch(true), branch(false));
}

void Evaluator::evaluate(size_t index) {
  const Node& node = nodes_[index];
  Result& result = results_[index];
  work_ += 1 + std::ssize(node.operands);
  if (node.kind == Node::Kind::leaf) return;
  if (node.kind == Node::Kind::choice) return choose(node, result);
  const auto unknown = std::ranges::find_if(node.operands, [&](size_t operand) {
    return results_[operand].state != Result::State::known;
  });
  if (unknown != node.operands.end() && results_[*unknown].has_failed()) {
    result = results_[*unknown];
  } else if (unknown != node.operands.end()) {
    result.state = Result::State::bounded;
    result.bounds = bound(node);
  } else {
    try {
      result.value = compute(node);
      result.state = Result::State::known;
    } catch (const Undefined&) {
      result.state = Result::State::undefined;
    } catch (const Error& error) {
      result = {Result::State::mistyped, error.what()};
    }
    if (result.has_failed()) work_ += work_of_failure;
  }
}

// A mistyped constraint is not violated, so that holds() comes to report the mistake.
bool Evaluator::is_violated(size_t index) const {
  const Result& result = results_[index];
  if (demands_[index] == Demand::none) return false;
  if (result.has_failed()) return result.state == Result::State::undefined;
  if (demands_[index] == Demand::defined) return false;
  return result.state == Result::State::known ? !is_true(result.value)
                                              : truth_of(result.bounds) == false;
}

bool Evaluator::may_hold(std::span<const size_t> nodes) {
  return std::ranges::none_of(nodes, [&](size_t index) {
    evaluate(index);
    return is_violated(index);
  });
}

void Evaluator::update(std::span<const size_t> nodes) {
  for (const size_t index : nodes) evaluate(index);
}

bool Evaluator::holds() {
  if (!may_hold(all_nodes_)) return false;
  for (const auto& [root, text] : root_texts_) {
    if (results_[root].has_failed())
      throw Error("in \"{}\", {}", text, text_of(results_[root].value));
  }
  return true;
}

const Value& Evaluator::value_of(const std::string& name) const {
  return results_[named_nodes_.at(name)].value;
}

bool Evaluator::is_boolean(const std::string& name) const {
  return nodes_[named_nodes_.at(name)].is_boolean;
}

std::vector<size_t> Evaluator::dependents(size_t parameter) {
  std::vector<size_t> found{parameter};
  std::vector<bool> depends(nodes_.size());
  depends[parameter] = true;
  for (size_t index = parameter + 1; index < nodes_.size(); ++index) {
    depends[index] =
        std::ranges::any_of(nodes_[index].operands, [&](size_t other) { return depends[other]; });
    if (depends[index]) found.push_back(index);
  }
  work_ += std::ssize(nodes_);
  return found;
}

// The known terms of a sum or product count only through their own sum or product, provided that
// no order of the operations rounds or overflows.
std::optional<int64_t> Evaluator::fold_known_terms(const Node& node) const {
  const bool is_sum = node.kind == Node::Kind::sum;
  if (!is_sum && node.kind != Node::Kind::product) return std::nullopt;
  int64_t folded = is_sum ? 0 : 1;
  double largest = 1;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    const Bounds bounds = bounds_at(node.operands[i]);
    largest = is_sum ? largest + bounds.magnitude() : largest * std::max(1.0, bounds.magnitude());
    if (!bounds.is_whole || largest >= (is_sum ? exact_limit : 0x1p62)) return std::nullopt;
    const Result& term = results_[node.operands[i]];
    if (term.state != Result::State::known) continue;
    const int64_t value = std::get<int64_t>(term.value);
    const bool is_subtracted = i > 0 && node.operators[i - 1].symbol == "-";
    folded = is_sum ? folded + (is_subtracted ? -value : value) : folded * value;
  }
  return folded;
}

// Appends what is known of a node, and marks the operands that its value still depends on.
void Evaluator::describe_node(size_t index, std::string& description) {
  const Node& node = nodes_[index];
  const Result& result = results_[index];
  append_bytes(description, static_cast<uint32_t>(index));
  description += static_cast<char>(result.state);
  if (result.state == Result::State::known) append_value(description, result.value);
  if (result.state != Result::State::bounded) return;
  work_ += std::ssize(node.operands);
  const std::optional<int64_t> folded = fold_known_terms(node);
  description += folded ? 'f' : '-';
  if (folded) append_bytes(description, *folded);
  for (const size_t operand : node.operands) {
    const bool is_folded = folded && results_[operand].state == Result::State::known;
    if (folded) description += is_folded ? 'f' : '-';
    if (!is_folded) needed_by_[operand] = descriptions_;
  }
}

void Evaluator::describe_rest(std::span<const size_t> nodes, std::string& description) {
  ++descriptions_;
  description.clear();
  work_ += std::ssize(nodes) / 4;
  for (size_t i = nodes.size(); i-- > 0;) {
    const size_t index = nodes[i];
    const bool is_undecided = is_root(index) && results_[index].state == Result::State::bounded;
    if (is_undecided || needed_by_[index] == descriptions_) describe_node(index, description);
  }
}

}  // namespace accelkit::tune
