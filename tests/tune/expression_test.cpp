#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/error.h"
#include "damaged.h"
#include "tune/constraints/evaluator.h"
#include "tune/spec/placeholders.h"

namespace accelkit::tune {
namespace {

// x is 12, and anything else is "row".
std::string evaluate(const std::string& text) {
  std::map<std::string, Value> constants;
  for (const std::string& name : names_in_expression(text))
    constants[name] = name == "x" ? Value(12) : Value("row");
  Evaluator evaluator({.derived = {{"the result", text}}}, constants);
  if (!evaluator.holds()) throw Undefined();
  return text_of(evaluator.value_of("the result"));
}

TEST(Expression, MeansWhatItDoesInPython) {
  for (const auto& [text, wanted] : std::vector<std::pair<std::string, std::string>>{
           {"32 <= x * 4 <= 1024", "1"},
           {"1 < x < 10", "0"},
           {"3 > 2 > 1", "1"},
           {"7 / 2", "3.5"},
           {"-7 // 2", "-4"},
           {"-7 % 3", "2"},
           {"7 % -3", "-2"},
           {"7.5 // 2", "3"},
           {"32 % ((8 * 8) / 128) == 0", "1"},
           {"-2 ** 2", "-4"},
           {"2 ** 3 ** 2", "512"},
           {"2 ** -1", "0.5"},
           {"3 ** 39", "4052555153018976267"},
           {"2 ** 64 > 2 ** 63 * 1.5", "1"},
           {"1 << 4 + 1", "32"},
           {"x & x - 1 == 0", "0"},
           {"~x | 1 ^ 3", "-13"},
           {"-9 >> 1", "-5"},
           {"not x == 3 and x or 5", "12"},
           {"0 and 1 / 0", "0"},
           {"x if x > 20 else 1 if x else 2", "1"},
           {"x in (4, 12,)", "1"},
           {"x not in [12.0]", "0"},
           {"layout == 'row' != \"col\"", "1"},
           {"layout == 3", "0"},
           {"min(x, 3) + max(1, 2, 4) + abs(-2)", "9"},
           {"math.ceil(x / 5) + int(-1.5) + round(2.5)", "4"},
           {"1e3 + 1_000 + 0x10 + 25e-2 + True", "2017.25"},
           {"0x1e-1", "29"}}) {
    EXPECT_EQ(evaluate(text), wanted) << text;
  }
}

TEST(Expression, ArithmeticErrorsAreUndefined) {
  for (const char* text : {"1 / 0", "x % 0", "x // 0.0", "sqrt(-1)", "1 << -1", "9 ** 9 ** 9"})
    EXPECT_THROW(evaluate(text), Undefined) << text;
}

TEST(Expression, MistakesAreErrors) {
  for (const std::string& text : std::vector<std::string>{
           "", "x &&  1", "x = 1", "(x", "x y", "1 +", "'a", "open(x)", "12abc", "layout * 2",
           "layout < 1", "1.5 & 1", std::string(5000, '(')}) {
    EXPECT_THROW(evaluate(text), Error) << text;
  }
}

TEST(Expression, BracketsMayBeNestedAHundredDeep) {
  const auto nested = [](size_t depth, const std::string& inner) {
    return std::string(depth, '(') + inner + std::string(depth, ')');
  };
  EXPECT_EQ(evaluate(nested(100, "x") + " + " + nested(100, "x")), "24");
  for (const std::string& text : {nested(101, "x"), nested(100, "abs(x)"), nested(100, "x in [1]"),
                                  nested(100, "x in {1}")}) {
    EXPECT_THAT([&] { evaluate(text); },
                testing::ThrowsMessage<Error>(
                    testing::EndsWith("its brackets are nested more than 100 deep; split it")));
  }
}

TEST(Expression, NestedChainsCostNoMoreThanTheirLength) {
  std::string text = "1";
  for (int depth = 0; depth < 100; ++depth) text = fmt::format("0 < ({}) < 2", text);
  EXPECT_EQ(evaluate(text), "1");
}

RC_GTEST_PROP(Expression, QuotientAndRemainderAgree, (int32_t a, int32_t b)) {
  RC_PRE(b != 0);
  RC_ASSERT(evaluate(fmt::format("({0}) // ({1}) * ({1}) + ({0}) % ({1})", a, b)) ==
            std::to_string(a));
}

RC_GTEST_PROP(Expression, AnyTextIsAValueOrAnError, ()) {
  const std::vector<std::string> tokens{"x",    "s",      "0",    "1",    "9223372036854775807",
                                        "2.5",  "-",      "~",    "**",   "//",
                                        "%",    "<<",     ">>",   "*",    "<",
                                        "(",    ")",      ",",    " in ", " not ",
                                        " if ", " else ", "min(", "'",    "."};
  std::string text;
  for (const std::string& token : *rc::gen::scale(
           0.1, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(tokens))))
    text += token;
  try {
    evaluate(text);
  } catch (const Undefined&) {
    RC_SUCCEED("undefined");
  } catch (const Error& error) {
    RC_ASSERT(*error.what() != '\0');
  }
}

TEST(Expression, DamagedTextIsAValueOrAnErrorThatQuotesIt) {
  const std::string whole =
      "(1 <= x << 2 < 0x40 if s in ('row', 2) else -x ** 2 // max(3, x % 5)) * 1e-3";
  std::mt19937 random(1);
  std::map<std::string, int> outcomes;
  for (int round = 0; round < 5000; ++round) {
    const std::string text = damaged(whole, random);
    try {
      names_in_expression(text);
    } catch (const Error& error) {
      ++outcomes["refused"];
      EXPECT_THAT(error.what(), testing::StartsWith("in \"" + text.substr(0, text.find('\0'))));
      continue;
    }
    try {
      evaluate(text);
      ++outcomes["value"];
    } catch (const Undefined&) {
      ++outcomes["undefined"];
    } catch (const Error&) {
      ++outcomes["wrong type"];
    }
  }
  EXPECT_EQ(outcomes.size(), 4);
}

TEST(Placeholders, OnlyNamesInBracesAreFilled) {
  const Bindings bindings{{"a", "{b}"}, {"b", "2"}};
  EXPECT_EQ(filled("{a}-{b}{b} {{a}} ${a} {} {1} {a b} {\"k\": {b}}", bindings),
            "{b}-22 {a} ${a} {} {1} {a b} {\"k\": 2}");
  EXPECT_THROW(filled("{c}", bindings), Error);
}

RC_GTEST_PROP(Placeholders, AnyTextCanBeWritten, ()) {
  const auto text = *rc::gen::container<std::string>(rc::gen::element('{', '}', 'a', '$'));
  RC_ASSERT(filled(literal(text), {}) == text);
}

}  // namespace
}  // namespace accelkit::tune
