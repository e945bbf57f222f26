#include "tune/constraints/expression.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "tune/spec/placeholders.h"

namespace accelkit::tune {
namespace {

// Parsing recurses at most once for each token, but a dozen times for each open bracket.
constexpr size_t max_tokens = 1000;
constexpr int max_open_brackets = 100;

bool is_word_character(char c) {
  return is_name_character(c) || c == '.';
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
  const bool is_number = !is_name(rest.substr(0, 1)) && !rest.starts_with("0x");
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
  int open_brackets = 0;
  for (size_t start = 0; (start = text.find_first_not_of(" \t\r\n", start)) != std::string::npos;
       start += tokens.back().size()) {
    if (tokens.size() == max_tokens) throw Error("it has more than {} parts; split it", max_tokens);
    tokens.emplace_back(text.substr(start, token_length(text.substr(start))));
    const char first = tokens.back()[0];
    if (first == ')' || first == ']' || first == '}') --open_brackets;
    if ((first == '(' || first == '[' || first == '{') && ++open_brackets > max_open_brackets)
      throw Error("its brackets are nested more than {} deep; split it", max_open_brackets);
  }
  return tokens;
}

Node::Kind kind_of(std::string_view symbol) {
  if (symbol == "+" || symbol == "-") return Node::Kind::sum;
  return symbol == "*" ? Node::Kind::product : Node::Kind::binary;
}

Operator operator_of(const std::string& symbol) {
  return {symbol, find_operation(symbol), find_rule(symbol)};
}

// The parser has a function for each of Python's levels of precedence, from the loosest. Each
// returns the index of a node.
class Parser {
 public:
  Parser(const std::string& text, std::vector<Node>& nodes,
         const std::function<size_t(const std::string&)>& node_of)
      : tokens_(tokens_of(text)), nodes_(nodes), node_of_(node_of) {}

  size_t whole() {
    const size_t expression = conditional();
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

  size_t add(Node node) {
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  size_t constant(const Value& value) { return add({.constant = value}); }
  size_t truth(bool is_so) { return add({.constant = is_so ? 1 : 0, .is_boolean = true}); }

  size_t compared(const std::string& symbol, size_t left, size_t right) {
    const size_t node = applied(symbol, left, right);
    nodes_[node].is_boolean = true;
    return node;
  }

  size_t applied(const std::string& symbol, size_t left, size_t right) {
    return add({kind_of(symbol), {left, right}, {operator_of(symbol)}});
  }

  size_t choice(size_t condition, size_t then, size_t otherwise) {
    return add({.kind = Node::Kind::choice,
                .operands = {condition, then, otherwise},
                .is_boolean = nodes_[then].is_boolean && nodes_[otherwise].is_boolean});
  }

  size_t both(size_t left, size_t right) { return choice(left, right, left); }
  size_t either(size_t left, size_t right) { return choice(left, left, right); }

  size_t negated(size_t operand) {
    const size_t no = truth(false);
    return choice(operand, no, truth(true));
  }

  size_t conditional() {
    const size_t then = disjunction();
    if (!take("if")) return then;
    const size_t condition = disjunction();
    expect("else");
    return choice(condition, then, conditional());
  }

  size_t disjunction() {
    size_t left = conjunction();
    while (take("or")) left = either(left, conjunction());
    return left;
  }

  size_t conjunction() {
    size_t left = inversion();
    while (take("and")) left = both(left, inversion());
    return left;
  }

  size_t inversion() { return take("not") ? negated(inversion()) : comparison(); }

  // The chain a < b < c means a < b and b < c.
  size_t comparison() {
    size_t left = arithmetic(0);
    const bool is_not = take("not");
    if (is_not || peek() == "in") {
      expect("in");
      return is_not ? negated(membership(left)) : membership(left);
    }
    constexpr std::array symbols{"==", "!=", "<", ">", "<=", ">="};
    std::optional<size_t> chain;
    for (std::string symbol = peek(); std::ranges::count(symbols, symbol) > 0; symbol = peek()) {
      ++position_;
      const size_t right = arithmetic(0);
      const size_t link = compared(symbol, left, right);
      chain = chain ? both(*chain, link) : link;
      left = right;
    }
    return chain.value_or(left);
  }

  size_t membership(size_t item) {
    const std::string close = take("[") ? "]" : take("{") ? "}" : ")";
    if (close == ")") expect("(");
    size_t any = truth(false);
    for (const size_t member : list(close)) any = either(any, compared("==", item, member));
    return any;
  }

  std::vector<size_t> list(std::string_view close) {
    std::vector<size_t> items;
    while (!take(close)) {
      items.push_back(conditional());
      if (peek() != close) expect(",");
    }
    return items;
  }

  // A whole sum or product becomes one node, so that its known terms can be taken together.
  size_t arithmetic(size_t level) {
    static const std::vector<std::vector<std::string>> levels{
        {"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%"}};
    if (level == levels.size()) return signed_power();
    size_t left = arithmetic(level + 1);
    while (std::ranges::count(levels[level], peek()) > 0) {
      Node node{kind_of(peek()), {left}};
      do {
        node.operators.push_back(operator_of(tokens_[position_++]));
        node.operands.push_back(arithmetic(level + 1));
      } while (node.kind != Node::Kind::binary && kind_of(peek()) == node.kind);
      left = add(std::move(node));
    }
    return left;
  }

  size_t signed_power() {
    if (take("+")) return signed_power();
    const bool is_complement = take("~");
    if (is_complement || take("-")) {
      const size_t left = constant(is_complement ? -1 : 0);
      return applied(is_complement ? "^" : "-", left, signed_power());
    }
    const size_t base = atom();
    return take("**") ? applied("**", base, signed_power()) : base;
  }

  size_t atom() {
    if (take("(")) {
      const size_t inner = conditional();
      expect(")");
      return inner;
    }
    std::string token = peek();
    const bool is_quoted = token.starts_with('\'') || token.starts_with('"');
    if (!is_quoted && (token.empty() || !is_word_character(token[0]))) fail();
    ++position_;
    if (is_quoted) return constant(token.substr(1, token.size() - 2));
    if (token == "True" || token == "False") return truth(token == "True");
    if (!is_name(token.substr(0, 1))) return number(token);
    if (take("(")) return call(token.substr(token.rfind('.') + 1));  // math.ceil means ceil.
    return node_of_(token);
  }

  size_t number(std::string token) {
    std::erase(token, '_');
    char* end = nullptr;
    const int64_t hexadecimal = strtoll(token.c_str(), &end, 16);
    if (token.starts_with("0x") && *end == '\0') return constant(hexadecimal);
    const Value value = parse_value(token);
    if (std::holds_alternative<std::string>(value)) throw Error("{} is not a number", token);
    return constant(value);
  }

  size_t call(const std::string& name) {
    Node node{.kind = Node::Kind::call, .operands = list(")"), .function_name = name};
    node.is_boolean = name == "bool";
    node.function = find_function(name, node.operands.size());
    if (node.function == nullptr)
      throw Error("there is no function {} of {} values", name, node.operands.size());
    return add(std::move(node));
  }

  std::vector<std::string> tokens_;
  size_t position_ = 0;
  std::vector<Node>& nodes_;
  const std::function<size_t(const std::string&)>& node_of_;
};

}  // namespace

size_t parse_expression(const std::string& text, std::vector<Node>& nodes,
                        const std::function<size_t(const std::string&)>& node_of) {
  try {
    return Parser(text, nodes, node_of).whole();
  } catch (const Error& error) {
    throw Error("in \"{}\", {}", text, error.what());
  }
}

std::vector<std::string> names_in_expression(const std::string& text) {
  std::vector<std::string> names;
  std::vector<Node> nodes(1);
  parse_expression(text, nodes, [&](const std::string& name) {
    names.push_back(name);
    return 0;
  });
  return names;
}

}  // namespace accelkit::tune
