// Writes best.h, which is both C99 and C++.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "tune/results/loadable.h"

namespace accelkit::tune {
namespace {

using Texts = std::vector<std::string>;

// These are the keywords of C23 and C++23, and macros that the compiler or its usual headers
// define.
constexpr std::string_view taken_words =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq "
    "nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "restrict "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using "
    "virtual void volatile wchar_t while xor xor_eq "
    "linux unix i386 NULL EOF BUFSIZ errno stdin stdout stderr complex imaginary I noreturn";

// Any byte that an identifier cannot have is written as x and its code.
std::string ascii_name(std::string_view name) {
  std::string text;
  for (const char c : name) {
    const auto byte = static_cast<uint8_t>(c);
    text +=
        byte < 0x80 ? std::string(1, is_name_character(c) ? c : '_') : fmt::format("x{:02x}", byte);
  }
  return text;
}

// Returns a different identifier for each name. Those that can keep their spelling have the first
// choice.
template <class Named>
Texts identifiers_of(const std::vector<Named>& all, const std::string& prefix, bool are_bare) {
  const Texts words = are_bare ? split(taken_words, ' ') : Texts();
  std::set<std::string> taken(words.begin(), words.end());
  Texts names(all.size());
  for (const bool keeps_spelling : {true, false}) {
    for (size_t i = 0; i < all.size(); ++i) {
      std::string name = ascii_name(all[i].name);
      // A leading underscore may be the compiler's own.
      if (are_bare && name.starts_with('_')) name.insert(0, "x");
      if (!names[i].empty() || (keeps_spelling && (name != all[i].name || taken.contains(name))))
        continue;
      while (!taken.insert(name).second) name += '_';
      names[i] = prefix + name;
    }
  }
  return names;
}

// A type is an index into Literal, whose later types can hold the earlier ones.
enum class Type { boolean, whole, fraction, text };

Type type_of(const Literal& literal) {
  return static_cast<Type>(literal.index());
}

Type type_of(const Field& field) {
  Type type = Type::boolean;
  for (const Literal& value : field.values) type = std::max(type, type_of(value));
  return field.values.empty() ? Type::whole : type;
}

std::string declaration(Type type, const std::string& name) {
  constexpr std::array names{"bool ", "long long ", "double ", "const char *"};
  return names.at(static_cast<size_t>(type)) + name;
}

std::string constant_of(const Literal& literal, Type type) {
  std::string word = std::visit([](const auto& held) { return fmt::format("{}", held); }, literal);
  if (type == Type::text) return quoted_bytes(word);
  if (type == Type::boolean) return word;
  if (const auto* flag = std::get_if<bool>(&literal))
    return constant_of(int64_t{*flag ? 1 : 0}, type);
  if (const auto* number = std::get_if<double>(&literal)) return fraction_text(*number);
  if (type == Type::fraction) return word + ".0";
  // The least number has no positive counterpart to negate.
  return std::get<int64_t>(literal) == INT64_MIN ? "(-9223372036854775807 - 1)" : word;
}

std::string constant_of(const Value& value) {
  const Literal literal = literal_of(value);
  return constant_of(literal, type_of(literal));
}

std::string equality(const std::string& name, const std::string& other, const Value& example) {
  return std::holds_alternative<std::string>(example)
             ? fmt::format("strcmp({}, {}) == 0", name, other)
             : fmt::format("{} == {}", name, other);
}

// A struct with a member for each field.
class Record {
 public:
  Record(std::string name, const std::vector<Field>& fields)
      : name_(std::move(name)), members_(identifiers_of(fields, "", true)) {
    for (const Field& field : fields) types_.push_back(type_of(field));
  }

  [[nodiscard]] std::string definition() const {
    std::string text = "typedef struct {\n";
    for (size_t i = 0; i < members_.size(); ++i)
      text += fmt::format("  {};\n", declaration(types_[i], members_[i]));
    return fmt::format("{}{}}} {};\n", text, members_.empty() ? "  char unused;\n" : "", name_);
  }

  [[nodiscard]] std::string initializer(const Configuration& configuration) const {
    Texts values;
    for (size_t i = 0; i < types_.size(); ++i)
      values.push_back(constant_of(configuration[i], types_[i]));
    return values.empty() ? "{0}" : '{' + join(values, ", ") + '}';
  }

 private:
  std::string name_;
  Texts members_;
  std::vector<Type> types_;
};

class Header {
 public:
  explicit Header(const Loadable& loadable)
      : loadable_(loadable),
        shapes_(loadable.shapes),
        prefix_(ascii_name(loadable.name)),
        // Programs often define M or N as macros, so no argument has such a name.
        arguments_(identifiers_of(shapes_.columns, "shape_", false)) {
    if (prefix_.empty() || isalpha(prefix_[0]) == 0) prefix_.insert(0, "x");
    std::ranges::transform(prefix_, prefix_.begin(), ::tolower);
    std::ranges::transform(prefix_, std::back_inserter(macro_prefix_), ::toupper);
  }

  [[nodiscard]] std::string text() const {
    std::string body = loadable_.cases.size() == 1 ? macros() : winners();
    if (loadable_.cover != nullptr && loadable_.cases.size() > 1)
      body += cover(loadable_.cover->rule);
    return fmt::format(R"(/* {0} */
#ifndef {1}_TUNING_H
#define {1}_TUNING_H

#define {1}_TUNING_VERIFIED {2:d}
#define {1}_TUNING_COMPLETE {3:d} /* Whether every case has a winner. */

{4}
#endif
)",
                       join(loadable_.notes(), "\n   "), macro_prefix_, loadable_.is_verified,
                       loadable_.cases_without_winner == 0, body);
  }

 private:
  // A boolean is 1 or 0, so that #if can test it.
  [[nodiscard]] std::string macros() const {
    const std::optional<Configuration>& winner = loadable_.cases[0].winner;
    if (!winner) return "";
    const Texts names = identifiers_of(loadable_.fields, macro_prefix_ + "_BEST_", false);
    std::string text;
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string value =
          constant_of((*winner)[i], std::max(Type::whole, type_of(loadable_.fields[i])));
      text += fmt::format("#define {} {}\n", names[i],
                          value.starts_with('-') ? '(' + value + ')' : value);
    }
    return text;
  }

  [[nodiscard]] Texts declared_arguments() const {
    Texts all;
    for (size_t i = 0; i < arguments_.size(); ++i)
      all.push_back(declaration(type_of(literal_of(shapes_.columns[i].values[0])), arguments_[i]));
    return all;
  }

  // Returns the body of a function that looks its arguments up in these cases. If it finds them, it
  // returns `found`, in which the row is tuning_rows[tuning_row] and its entry is tuning_entry.
  [[nodiscard]] std::string lookup(const std::vector<std::pair<size_t, std::string>>& entries,
                                   const std::string& type, const std::string& found) const {
    if (entries.empty()) return "";
    std::string rows;
    for (const auto& [index, entry] : entries) {
      Texts cells;
      for (const Value& value : shapes_.of_case(index)) cells.push_back(constant_of(value));
      rows += fmt::format("    {{{}, {}}},\n", join(cells, ", "), entry);
    }
    Texts tests;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      tests.push_back(equality(arguments_[i], "tuning_rows[tuning_row]." + arguments_[i],
                               shapes_.columns[i].values[0]));
    }
    return fmt::format(R"(  static const struct {{
    {};
    {} tuning_entry;
  }} tuning_rows[] = {{
{}  }};
  for (size_t tuning_row = 0; tuning_row < {}; ++tuning_row) {{
    if ({})
      return {};
  }}
)",
                       join(declared_arguments(), ";\n    "), type, rows, entries.size(),
                       join(tests, " &&\n        "), found);
  }

  [[nodiscard]] std::string unused_arguments() const {
    return "  (void)" + join(arguments_, ", (void)") + ";\n";
  }

  [[nodiscard]] std::string winners() const {
    const Record record(prefix_ + "_winner_t", loadable_.fields);
    std::vector<std::pair<size_t, std::string>> entries;
    for (const LoadableCase& one : loadable_.cases) {
      if (one.winner) entries.emplace_back(one.index, record.initializer(*one.winner));
    }
    return fmt::format(R"(#include <stdbool.h>
#include <string.h>

{1}
/* Returns the winner of this very shape, or NULL if it has none or was not tuned. */
static inline const {0}_winner_t *{0}_winner({2}) {{
{3}  return NULL;
}}
)",
                       prefix_, record.definition(), join(declared_arguments(), ", "),
                       entries.empty() ? unused_arguments()
                                       : lookup(entries, prefix_ + "_winner_t",
                                                "&tuning_rows[tuning_row].tuning_entry"));
  }

  [[nodiscard]] std::string code_of(const RuleNode& node, const std::string& indent) const {
    if (!node.condition)
      return fmt::format("{}return &tuning_choices[{}];\n", indent, node.configuration);
    const Condition& condition = *node.condition;
    const std::string& name = arguments_[condition.column];
    const std::string operand = constant_of(condition.operand);
    return fmt::format("{0}if ({1}) {{\n{2}{0}}}\n{3}", indent,
                       condition.kind == Condition::Kind::equals
                           ? equality(name, operand, condition.operand)
                           : condition.text(name, operand),
                       code_of(node.branches[0], indent + "  "), code_of(node.branches[1], indent));
  }

  [[nodiscard]] std::string cover(const Rule& rule) const {
    const Record record(prefix_ + "_choice_t", loadable_.shared_fields);
    std::string choices;
    for (const Configuration& configuration : loadable_.configurations)
      choices += fmt::format("    {},\n", record.initializer(configuration));
    std::vector<std::pair<size_t, std::string>> exceptions;
    for (const auto& [index, configuration] : rule.exceptions) {
      exceptions.emplace_back(
          index, configuration ? fmt::format("&tuning_choices[{}]", *configuration) : "NULL");
    }
    return fmt::format(R"(
{1}
/* Returns the cover's configuration for any shape, or NULL for a case that it leaves out. */
static inline const {0}_choice_t *{0}_choose({2}) {{
  static const {0}_choice_t tuning_choices[] = {{
{3}  }};
{4}{5}}}
)",
                       prefix_, record.definition(), join(declared_arguments(), ", "), choices,
                       exceptions.empty() ? unused_arguments()
                                          : lookup(exceptions, "const " + prefix_ + "_choice_t *",
                                                   "tuning_rows[tuning_row].tuning_entry"),
                       code_of(rule.tree, "  "));
  }

  const Loadable& loadable_;
  const Shapes& shapes_;
  std::string prefix_;
  std::string macro_prefix_;
  Texts arguments_;
};

}  // namespace

std::string as_c_header(const Loadable& loadable) {
  return Header(loadable).text();
}

}  // namespace accelkit::tune
