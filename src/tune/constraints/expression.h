// Parses Python's expressions over numbers and strings.
#pragma once

#include <functional>
#include <vector>

#include "tune/constraints/bounds.h"

namespace accelkit::tune {

struct Operator {
  std::string symbol;
  Operation compute;
  OperationRule bound;
};

// One operation of an expression. Its operands are the indexes of earlier nodes.
struct Node {
  enum class Kind {
    leaf,     // a constant or a parameter
    sum,      // additions and subtractions, from left to right
    product,  // multiplications, from left to right
    binary,   // any other operator
    call,
    choice,  // the second operand if the first is true, and otherwise the third
  };

  Kind kind = Kind::leaf;
  std::vector<size_t> operands = {};
  std::vector<Operator> operators = {};  // There is one operator fewer than there are operands.
  Value constant = 0;
  std::string function_name = {};
  Function function = nullptr;
  bool is_boolean = false;  // Whether Python would always give True or False for its 1 or 0.
};

// Appends the expression's nodes, and returns the index of the one that has its value. `node_of`
// gives the node of each name in it. Throws Error.
size_t parse_expression(const std::string& text, std::vector<Node>& nodes,
                        const std::function<size_t(const std::string&)>& node_of);

std::vector<std::string> names_in_expression(const std::string& text);

}  // namespace accelkit::tune
