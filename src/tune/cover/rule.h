// A rule gives any shape a configuration: it is a decision tree over the columns, with exceptions.
#pragma once

#include <map>
#include <optional>

#include "tune/cover/selection.h"
#include "tune/spec/shapes.h"

namespace accelkit::tune {

struct Condition {
  enum class Kind { at_most, multiple_of, equals };

  size_t column;  // This indexes the shapes' columns.
  Kind kind;
  Value operand;

  [[nodiscard]] bool holds(const Value& value) const;

  // Returns the condition as Python writes it, given the spellings of its column and its operand.
  [[nodiscard]] std::string text(const std::string& left, const std::string& right) const;
};

struct RuleNode {
  std::optional<Condition> condition = {};  // A leaf has none.
  std::vector<RuleNode> branches = {};      // The first is taken if the condition holds.
  size_t configuration = 0;                 // Only a leaf has one.

  [[nodiscard]] const RuleNode& leaf_of(const Shapes& shapes, size_t case_index) const;
  [[nodiscard]] size_t leaves() const;
};

struct Rule {
  RuleNode tree;
  // The cases on which the tree's answer is unusable, each with another configuration or none.
  std::map<size_t, std::optional<size_t>> exceptions = {};

  [[nodiscard]] std::optional<size_t> configuration_of(const Shapes& shapes,
                                                       size_t case_index) const;
};

// Fits a small rule whose configurations are among the selected candidates. Each split must lower
// the sum of the losses by `least_gain`, which is above zero. A distinct case that is not among
// `losses` gets no configuration.
Rule fit_rule(const Shapes& shapes, const std::vector<CaseLosses>& losses,
              const std::vector<size_t>& selected, double least_gain);

}  // namespace accelkit::tune
