#include "tune/expression.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace accelkit::tune {
namespace {

using Slots = std::span<const Value>;

// Parsing and evaluating recurse, at most once for each token.
constexpr size_t max_tokens = 1000;

bool is_word_character(char c) {
  return isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}

size_t token_length(std::string_view rest) {
  if (rest[0] == '\'' || rest[0] == '"') {
    const size_t close = rest.find(rest[0], 1);
    if (close == std::string::npos) throw Error("a quote is not closed");
    return close + 1;
  }
  if (!is_word_character(rest[0])) {
    constexpr std::array pairs{"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    return std::ranges::count(pairs, rest.substr(0, 2)) > 0 ? 2 : 1;
  }
  const bool is_number = isalpha(static_cast<unsigned char>(rest[0])) == 0 && rest[0] != '_' &&
                         !rest.starts_with("0x");
  const auto is_exponents_sign = [&](size_t i) {
    return is_number && (rest[i] == '-' || rest[i] == '+') && tolower(rest[i - 1]) == 'e';
  };
  size_t length = 1;
  while (length < rest.size() && (is_word_character(rest[length]) || is_exponents_sign(length)))
    ++length;
  return length;
}

std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens;
  for (size_t start = 0; (start = text.find_first_not_of(" \t\r\n", start)) != std::string::npos;
       start += tokens.back().size()) {
    if (tokens.size() == max_tokens) throw Error("it has more than {} parts; split it", max_tokens);
    tokens.emplace_back(text.substr(start, token_length(text.substr(start))));
  }
  return tokens;
}

Expression constant(Value value) {
  return [value = std::move(value)](Slots) { return value; };
}

Expression applied(std::string_view symbol, Expression left, Expression right) {
  return [operation = find_operation(symbol), left = std::move(left),
          right = std::move(right)](Slots slots) { return operation(left(slots), right(slots)); };
}

Expression negated(Expression operand) {
  return [operand = std::move(operand)](Slots slots) {
    return Value(is_true(operand(slots)) ? 0 : 1);
  };
}

// `or` stops at a true value, and `and` at a false one.
Expression first_that_is(bool truth, Expression left, Expression right) {
  return [truth, left = std::move(left), right = std::move(right)](Slots slots) {
    Value value = left(slots);
    return is_true(value) == truth ? value : right(slots);
  };
}

using Link = std::pair<Operation, Expression>;

// a < b < c is a < b and b < c, with b computed once.
Expression chained(Expression first, std::vector<Link> links) {
  return [first = std::move(first), links = std::move(links)](Slots slots) {
    Value left = first(slots);
    for (const auto& [compare, operand] : links) {
      Value right = operand(slots);
      if (!is_true(compare(left, right))) return Value(0);
      left = std::move(right);
    }
    return Value(1);
  };
}

// A function for each of Python's levels of precedence, from the loosest.
class Parser {
 public:
  Parser(const std::string& text, const std::function<size_t(const std::string&)>& slot_of)
      : tokens_(tokens_of(text)), slot_of_(slot_of) {}

  Expression whole() {
    Expression expression = conditional();
    if (position_ < tokens_.size()) fail();
    return expression;
  }

 private:
  [[nodiscard]] std::string peek() const {
    return position_ < tokens_.size() ? tokens_[position_] : "";
  }

  bool take(std::string_view token) {
    const bool is_next = peek() == token;
    position_ += is_next ? 1 : 0;
    return is_next;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail();
  }

  [[noreturn]] void fail() const {
    const std::string token = peek();
    if (token.empty()) throw Error("it ends too early");
    const bool is_from_c = token == "&&" || token == "||" || token == "!" || token == "=";
    throw Error("'{}' cannot stand there{}", token, is_from_c ? "; write and, or, not and ==" : "");
  }

  Expression conditional() {
    Expression then = logical(true);
    if (!take("if")) return then;
    Expression condition = logical(true);
    expect("else");
    return [then = std::move(then), condition = std::move(condition), otherwise = conditional()](
               Slots slots) { return is_true(condition(slots)) ? then(slots) : otherwise(slots); };
  }

  Expression logical(bool is_or) {
    const auto operand = [&] { return is_or ? logical(false) : inversion(); };
    Expression left = operand();
    while (take(is_or ? "or" : "and")) left = first_that_is(is_or, std::move(left), operand());
    return left;
  }

  Expression inversion() { return take("not") ? negated(inversion()) : comparison(); }

  Expression comparison() {
    Expression left = arithmetic(0);
    const bool is_not = take("not");
    if (is_not || peek() == "in") {
      expect("in");
      return is_not ? negated(membership(left)) : membership(left);
    }
    constexpr std::array symbols{"==", "!=", "<", ">", "<=", ">="};
    std::vector<Link> links;
    for (std::string symbol = peek(); std::ranges::count(symbols, symbol) > 0; symbol = peek()) {
      ++position_;
      links.emplace_back(find_operation(symbol), arithmetic(0));
    }
    if (links.empty()) return left;
    return chained(std::move(left), std::move(links));
  }

  Expression membership(const Expression& item) {
    const std::string close = take("[") ? "]" : take("{") ? "}" : ")";
    if (close == ")") expect("(");
    return [item, members = list(close), equals = find_operation("==")](Slots slots) {
      const Value value = item(slots);
      return Value(std::ranges::any_of(members,
                                       [&](const Expression& member) {
                                         return is_true(equals(value, member(slots)));
                                       })
                       ? 1
                       : 0);
    };
  }

  std::vector<Expression> list(std::string_view close) {
    std::vector<Expression> items;
    while (!take(close)) {
      items.push_back(conditional());
      if (peek() != close) expect(",");
    }
    return items;
  }

  Expression arithmetic(size_t level) {
    static const std::vector<std::vector<std::string>> levels{
        {"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%"}};
    if (level == levels.size()) return signed_power();
    Expression left = arithmetic(level + 1);
    for (std::string symbol = peek(); std::ranges::count(levels[level], symbol) > 0;
         symbol = peek()) {
      ++position_;
      left = applied(symbol, std::move(left), arithmetic(level + 1));
    }
    return left;
  }

  Expression signed_power() {
    if (take("+")) return signed_power();
    if (take("-")) return applied("-", constant(0), signed_power());
    if (take("~")) return applied("^", constant(-1), signed_power());
    Expression base = atom();
    return take("**") ? applied("**", std::move(base), signed_power()) : base;
  }

  Expression atom() {
    if (take("(")) {
      Expression inner = conditional();
      expect(")");
      return inner;
    }
    std::string token = peek();
    const bool is_quoted = token.starts_with('\'') || token.starts_with('"');
    if (!is_quoted && (token.empty() || !is_word_character(token[0]))) fail();
    ++position_;
    if (is_quoted) return constant(token.substr(1, token.size() - 2));
    if (token == "True" || token == "False") return constant(token == "True" ? 1 : 0);
    if (isalpha(static_cast<unsigned char>(token[0])) == 0 && token[0] != '_') return number(token);
    if (take("(")) return call(token.substr(token.rfind('.') + 1));  // math.ceil is ceil
    return [slot = slot_of_(token)](Slots slots) { return slots[slot]; };
  }

  static Expression number(std::string token) {
    std::erase(token, '_');
    char* end = nullptr;
    const int64_t hexadecimal = strtoll(token.c_str(), &end, 16);
    Value value = token.starts_with("0x") && *end == '\0' ? Value(hexadecimal) : parse_value(token);
    if (std::holds_alternative<std::string>(value)) throw Error("{} is not a number", token);
    return constant(std::move(value));
  }

  Expression call(const std::string& name) {
    std::vector<Expression> arguments = list(")");
    const Function function = find_function(name, arguments.size());
    if (function == nullptr)
      throw Error("there is no function {} of {} values", name, arguments.size());
    return [function, arguments = std::move(arguments)](Slots slots) {
      std::vector<Value> values;
      for (const Expression& argument : arguments) values.push_back(argument(slots));
      return function(values);
    };
  }

  std::vector<std::string> tokens_;
  size_t position_ = 0;
  const std::function<size_t(const std::string&)>& slot_of_;
};

}  // namespace

Expression compile(const std::string& text,
                   const std::function<size_t(const std::string&)>& slot_of) {
  try {
    return Parser(text, slot_of).whole();
  } catch (const Error& error) {
    throw Error("in \"{}\", {}", text, error.what());
  }
}

std::vector<std::string> names_in_expression(const std::string& text) {
  std::vector<std::string> names;
  compile(text, [&](const std::string& name) {
    names.push_back(name);
    return 0;
  });
  return names;
}

}  // namespace accelkit::tune
