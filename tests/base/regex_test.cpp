#include "base/regex.h"

#include <gmock/gmock.h>
#include <regex.h>

#include "base/error.h"

namespace accelkit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using enum Regex::Syntax;

std::vector<std::string> first_groups(const std::string& pattern, std::string_view text) {
  std::vector<std::string> groups;
  for (const Regex::Match& match : Regex(pattern, ecmascript).find_all(text))
    groups.emplace_back(match.first_group.value_or("unset"));
  return groups;
}

TEST(Regex, FindsEachMatchThatIsNotEmpty) {
  EXPECT_THAT(first_groups(R"(ms=([\d.]+))", "ms=1.5 s=2 ms=30"), ElementsAre("1.5", "30"));
  EXPECT_THAT(first_groups("([0-9]*)", "a12b3"), ElementsAre("12", "3"));
  EXPECT_THAT(first_groups("(a)|(b)|c", "abca"), ElementsAre("a", "unset", "unset", "a"));
  EXPECT_THAT(first_groups(R"(^(\d))", "12"), ElementsAre("1"));
  EXPECT_THAT(first_groups(R"((?:\u0074)=(\d+?)(?=0))", "t=120"), ElementsAre("12"));
  EXPECT_TRUE(Regex("(a)", ecmascript).has_groups());
  EXPECT_FALSE(Regex("(?:a)", ecmascript).has_groups());
}

TEST(Regex, MatchesBytesThatAreNotUtf8) {
  EXPECT_THAT(first_groups(R"(t=(\S+) .s)", "\xff\xfe t=4\xe9 \xb5s"), ElementsAre("4\xe9"));
  EXPECT_TRUE(Regex("caf\xe9.$", posix_extended).is_found_in("caf\xe9\xff"));
}

TEST(Regex, LongTextsDoNotOverflowTheStack) {
  const std::string text = std::string(200'000, 'a') + "=7";
  EXPECT_THAT(first_groups(R"((?:a|bc)*=(\d))", text), ElementsAre("7"));
  EXPECT_TRUE(Regex("^(a|bc)*=7$", posix_extended).is_found_in(text));
}

TEST(Regex, EndlessBacktrackingEnds) {
  const std::string text = std::string(60, 'a') + "!b";
  EXPECT_FALSE(Regex("^(a|aa)*b", posix_extended).is_found_in(text));
  EXPECT_TRUE(Regex("^((a|aa)*b|.*!)", posix_extended).is_found_in(text));
  EXPECT_THAT([&] { first_groups("^(a|aa)*b", text); },
              ThrowsMessage<Error>(HasSubstr("too costly")));
}

TEST(Regex, PosixPatternsMeanWhatTheyDoInTheCLibrary) {
  for (const char* pattern : {"halo|put",
                              "^a.b$",
                              "a{2,}",
                              "^a{,1}b",
                              R"([\])",
                              R"(^[\d]+$)",
                              R"([]\])",
                              R"(^[^]\]+$)",
                              R"([[:digit:]\]x)",
                              "[[.-.]]",
                              "[[=a=]]b",
                              "f)",
                              "(f))",
                              "[(]f)",
                              R"(\(f\))",
                              R"(\<put\>)",
                              R"(\w+<[0-9]>)",
                              R"((a)\1)",
                              "b$",
                              "()",
                              R"(\[)"}) {
    regex_t reference;
    ASSERT_EQ(regcomp(&reference, pattern, REG_EXTENDED | REG_NOSUB), 0) << pattern;
    const Regex regex(pattern, posix_extended);
    for (const char* text : {"", "my_halo<3>", "a put", "output", "a\nb", "ab\n", "aab", "ab", "\\",
                             "d", "7", "7x", "]", "[", "-", "(f)", "f"}) {
      EXPECT_EQ(regex.is_found_in(text), regexec(&reference, text, 0, nullptr, 0) == 0)
          << pattern << " in " << text;
    }
    regfree(&reference);
  }
}

TEST(Regex, MistakesAreErrors) {
  for (const Regex::Syntax syntax : {ecmascript, posix_extended}) {
    for (const char* pattern : {"(", "[a", "[", "[^", "[[:", "a\\", "[z-a]", "(*UTF)a"}) {
      EXPECT_THAT([&] { Regex(pattern, syntax); },
                  ThrowsMessage<Error>(HasSubstr("is not a regular expression")))
          << pattern;
    }
  }
}

}  // namespace
}  // namespace accelkit
