#include "base/text.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/process.h"
#include "base/units.h"

namespace accelkit {
namespace {

TEST(Text, PrintableEscapesOnlyWhatActsOnATerminal) {
  EXPECT_EQ(printable("größe<中>\\"), "größe<中>\\");
  EXPECT_EQ(printable("a\x1b[0m\t\x7f\xc2\x9b\xe2\x80\xa8\xff\xe4"),
            R"(a\x1b[0m\x09\x7f\u009b\u2028\xff\xe4)");
}

TEST(Text, JsonStringsAreAlwaysValid) {
  EXPECT_EQ(json_string("\"\\\n\xffé"), R"("\"\\\u000a\ufffdé")");
}

TEST(Text, ClippingCountsCells) {
  EXPECT_EQ(display_width("a中é"), 4);
  EXPECT_EQ(clipped("abcd", 4), "abcd");
  EXPECT_EQ(clipped("中中中", 4), "中…");
}

TEST(Text, ShellQuoting) {
  EXPECT_EQ(shell_quoted("a/b-1.c"), "a/b-1.c");
  EXPECT_EQ(shell_quoted("it's $x"), R"('it'\''s $x')");
}

TEST(Units, Times) {
  EXPECT_EQ(parse_nanoseconds("1s2ms3us4ns"), 1'002'003'004);
  EXPECT_EQ(parse_nanoseconds("2ns5us2"), 5004);
  EXPECT_EQ(parse_nanoseconds("-1.5e3"), -1500);
  EXPECT_EQ(parse_nanoseconds("1712195495505582988"), 1712195495505582988);
  for (const char* bad : {"", "s", "1,5s", "1x", "nan", "inf", "1e30", "1.2.3", "--1"}) {
    EXPECT_THROW(parse_nanoseconds(bad), UsageError) << bad;
  }
}

TEST(Units, Sizes) {
  EXPECT_EQ(parse_bytes("1.5gb"), 1'500'000'000);
  EXPECT_EQ(parse_bytes("2MiB"), 2 << 20);
  EXPECT_EQ(parse_bytes("3M"), 3'000'000);
  EXPECT_THROW(parse_bytes("-1"), UsageError);
}

TEST(Units, ReadableKeepsThreeDigits) {
  EXPECT_EQ(readable_time(999), "999 ns");
  EXPECT_EQ(readable_time(999'600), "1.00 ms");
  EXPECT_EQ(readable_time(7.2e12), "7200 s");
  EXPECT_EQ(readable_bytes(16384), "16.4 kB");
}

}  // namespace
}  // namespace accelkit
