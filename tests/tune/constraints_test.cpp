// The solver must agree with trying every configuration.
#include <gmock/gmock.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "tune/search/search.h"

namespace accelkit::tune {
namespace {

using Texts = std::vector<std::string>;

// Parameters a, b, c and so on, each from 1 to `values`.
Spec series(int parameters, int values, Texts constraints) {
  Spec spec{.constraints = std::move(constraints)};
  Texts words;
  for (int value = 1; value <= values; ++value) words.push_back(std::to_string(value));
  for (int i = 0; i < parameters; ++i)
    spec.parameters.push_back(parameter_of(std::string(1, 'a' + i), words));
  return spec;
}

Diagram solved(const Spec& spec, std::span<const Effort> efforts = usual_efforts(),
               size_t enough = SIZE_MAX) {
  return solve(Evaluator(spec, {}), spec.parameters, enough, efforts, [] {});
}

TEST(Constraints, SparseSpacesAreCountedExactly) {
  // The counts are binomial coefficients, or products of them over a number's prime factors.
  for (const auto& [spec, count] : std::vector<std::pair<Spec, double>>{
           {series(3, 1024, {"a * b * c == 1024"}), 66},
           {series(3, 30000, {"30000 == c * b * a"}), 15 * 3 * 15},
           {series(7, 4096, {"a * b * c * d * e * f * g == 4096"}), 18564},
           {series(3, 1024, {"1024 // a // b == c", "1024 % (a * b) == 0"}), 66},
           {series(6, 1000, {"a + b + c + d + e + f == 12"}), 462},
           {series(6, 1000, {"a + b + c + d + e + f >= 5997"}), 84},
           {series(8, 100, {"a + b + c + d + e + f + g + h == 100"}), 14887031544},
           {series(6, 1000, {"a < b < c < d < e < f <= 10"}), 210},
           {series(5, 2000, {"a % b == 0", "b % c == 0", "c % d == 0", "d % e == 0", "a == 1024"}),
            1001},
           {series(6, 5000, {"b == 2 * a", "c == 2 * b", "d == 2 * c", "e == d + 1", "f == 3 * e"}),
            208},
           {series(6, 512, {"a * b * c == 512", "d * e * f == 256"}), 55 * 45},
           {series(3, 1000, {"a * b * c == 1009"}), 0},
           {series(6, 1000, {"2 * a + 4 * b + 6 * c + 2 * d + 2 * e + 2 * f == 3001"}), 0},
           {series(2, 5000, {"a < b", "b < a"}), 0}}) {
    const Diagram diagram = solved(spec);
    EXPECT_TRUE(diagram.is_complete()) << spec.constraints[0];
    EXPECT_EQ(diagram.size(), count) << spec.constraints[0];
  }
}

TEST(Constraints, PruningSeesThroughDerivedValues) {
  Spec spec = series(4, 1024, {"threads == 1024", "d == blocks"});
  spec.derived = {{"threads", "a * b * c"}, {"blocks", "1024 // a"}};
  EXPECT_EQ(solved(spec).size(), 66);
}

// The share of draws whose first and last parameters have a value up to `limit`.
std::pair<double, double> shares_up_to(const Diagram& diagram, uint32_t limit) {
  constexpr int draws = 4000;
  Random random(1);
  std::pair<double, double> shares;
  for (int i = 0; i < draws; ++i) {
    const Point point = diagram.sample(random);
    shares.first += point.front() < limit ? 1.0 / draws : 0;
    shares.second += point.back() < limit ? 1.0 / draws : 0;
  }
  return shares;
}

TEST(Constraints, DrawsAreUniformEvenFromASampleOfTheSpace) {
  const std::array sampling{Effort{INT32_MAX, 10'000}};
  // In the first space, a is at most 50 in 1 - C(249, 5) / C(299, 5) of the points, or 60%.
  for (const auto& [spec, limit] : std::vector<std::pair<Spec, uint32_t>>{
           {series(6, 300, {"a + b + c + d + e + f == 300"}), 50},
           {series(5, 4096, {"a * b * c * d * e <= 4096"}), 2}}) {
    const Diagram whole = solved(spec);
    const Diagram part = solved(spec, sampling);
    ASSERT_TRUE(whole.is_complete() && !part.is_complete());
    const auto [first, last] = shares_up_to(whole, limit);
    EXPECT_NEAR(first, last, 0.04);  // The constraints are symmetric.
    if (limit == 50) {
      EXPECT_NEAR(first, 0.600, 0.03);
    }
    EXPECT_NEAR(shares_up_to(part, limit).first, first, 0.1) << spec.constraints[0];
    EXPECT_NEAR(shares_up_to(part, limit).second, first, 0.1) << spec.constraints[0];
  }
}

TEST(Constraints, ASampleSurvivesARuleThatFewValuesMeet) {
  const std::array sampling{Effort{50'000'000, 2000}};
  EXPECT_GT(solved(series(4, 2048, {"a * b == c * d"}), sampling).size(), 500);
}

TEST(Constraints, NothingIsClaimedThatIsNotProven) {
  const Spec spec = series(3, 3000, {"a ** 3 + b ** 3 == c ** 3 + 1"});
  const std::array little{Effort{100'000}, Effort{1'000'000, 100}};
  Space space(spec, {});
  space.solve(100, [] {}, little);
  EXPECT_FALSE(space.list());
  EXPECT_FALSE(Search(space, Strategy::model, 100, 1).is_exhaustive());
}

TEST(Constraints, SolvingCanBeInterrupted) {
  const Spec spec = series(3, 30000, {"a ** 3 + b ** 3 == c ** 3"});
  EXPECT_THROW(Space(spec, {}).solve(100, [] { throw Error("stop"); }), Error);
}

TEST(Constraints, TextWhereANumberMustBeIsAnErrorUnlessItIsGuarded) {
  Spec spec{.parameters = {parameter_of("a", {"auto", "2", "9"})}, .constraints = {"a > 3"}};
  const auto listed = [&] {
    Space space(spec, {});
    space.solve(10);
    return space.list()->size();
  };
  EXPECT_THROW(listed(), Error);
  spec.constraints = {"a == 'auto' or a > 3"};
  EXPECT_EQ(listed(), 2);
}

std::string any_of(const Texts& texts, Random& random) {
  return texts[random() % texts.size()];
}

std::string random_expression(int depth, Random& random) {
  static const Texts leaves =
      split("a b c d a b c d 0 1 2 3 -2 12 64 0.5 2.0 9007199254740993 4611686018427387904", ' ');
  static const Texts operators =
      split("+ + - - * * * / // % % ** << >> & | ^ == != < <= > >= and or", ' ');
  static const Texts functions =
      split("abs int round ceil floor sqrt log log2 float bool - ~", ' ');
  const auto operand = [&] { return random_expression(depth - 1, random); };
  if (depth == 0) return any_of(leaves, random);
  std::string text = operand();
  switch (random() % 10) {
    case 0:
      return any_of(functions, random) + '(' + text + ')';
    case 1:
      text = any_of({"min(", "max(", "pow("}, random) + text + ", ";
      return text + operand() + ')';
    case 2:
      text += " if " + operand();
      return '(' + text + " else " + operand() + ')';
    default:
      for (size_t more = 1 + random() % 2; more > 0; --more) {
        text += ' ' + any_of(operators, random);
        text += ' ' + (random() % 2 == 0 ? operand() : any_of(leaves, random));
      }
      return (random() % 20 == 0 ? "(not " : "(") + text + ')';
  }
}

Spec random_spec(Random& random) {
  static const Texts lists{"1 2 3 4 5 6 7 8 9",
                           "0 2 4 6 8 10 12 14",
                           "-4 -3 -2 -1 0 1 2 3",
                           "64 1 32 2 16 4 8",
                           "0.5 1 1.5 -2.5 3",
                           "3 4294967296 2147483648 7",
                           "5 8 11 14 17 20 23",
                           "0 1",
                           "row 1 2"};
  Spec spec;
  for (const char* name : {"a", "b", "c"})
    spec.parameters.push_back(parameter_of(name, split(any_of(lists, random), ' ')));
  spec.derived = {
      {"d", random() % 2 == 0 ? "a" : any_of({"a * b * c", "a - b + c", "c // a"}, random)}};
  for (size_t count = 1 + random() % 2; count > 0; --count) {
    std::string text = random_expression(1 + random() % 2, random);
    text += any_of({" == ", " == ", " < ", " >= ", " != "}, random);
    spec.constraints.push_back(text + random_expression(random() % 2, random));
  }
  return spec;
}

bool is_valid(Space& space, const Point& point, bool if_mistyped) {
  try {
    return space.has(point);
  } catch (const Error&) {
    return if_mistyped;
  }
}

TEST(Constraints, PruningAgreesWithTryingEverything) {
  Random random(1);
  int partly_valid = 0;
  for (int round = 0; round < 1500; ++round) {
    const Spec spec = random_spec(random);
    Space space(spec, {});
    const std::vector<Point> all = solved({.parameters = spec.parameters}).first(SIZE_MAX);
    const std::vector<Point> listed = solved(spec).first(SIZE_MAX);
    const std::set<Point> found(listed.begin(), listed.end());
    ASSERT_EQ(found.size(), listed.size());
    for (const Point& point : all) {
      ASSERT_EQ(found.contains(point), is_valid(space, point, found.contains(point)))
          << join(spec.constraints, "; ") << "; d = " << spec.derived[0].second << "; with "
          << testing::PrintToString(space.parameters()[0].words[point[0]] + ' ' +
                                    space.parameters()[1].words[point[1]] + ' ' +
                                    space.parameters()[2].words[point[2]]);
    }
    partly_valid += !found.empty() && found.size() < all.size() ? 1 : 0;
  }
  EXPECT_GT(partly_valid, 400);
}

}  // namespace
}  // namespace accelkit::tune
