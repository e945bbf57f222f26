#include "render/renderer.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "base/file.h"
#include "render/cells.h"

namespace accelkit {
namespace {

std::string rendered(const Document& document, std::string_view format) {
  const Descriptor memory(memfd_create("output", 0));
  Output output(memory.get(), "output");
  Renderer renderer({parse_format(format, {}), output, false, false});
  renderer.write(document);
  renderer.finish();
  return InputFile(fmt::format("/proc/self/fd/{}", memory.get())).head(1 << 20);
}

Document sample() {
  return document_of({{"Time", Unit::duration}, {"Name", Unit::text}},
                     stored_rows({{int64_t{-1234567}, "中|\"b\""}, {{}, " @x;"}}));
}

TEST(Render, ParagraphsStandForTheRowsInColumnsOnly) {
  Document document = sample();
  const std::string word(60, 'w');
  document.tables[0].as_text = {"1. \x1b", "", "   a " + word + " " + word + " b"};
  EXPECT_EQ(rendered(document, "column"), "1. \\x1b\n\n   a " + word + "\n   " + word + " b\n");
  EXPECT_EQ(rendered(document, "table"), rendered(sample(), "table"));
}

TEST(Render, EveryLayout) {
  EXPECT_EQ(rendered(sample(), "column"),
            " Time (ns)  Name\n"
            "----------  ------\n"
            "-1,234,567  中|\"b\"\n"
            "             @x;\n");
  EXPECT_EQ(rendered(sample(), "table:nohdr:nofmt:colmax=5"),
            "+-----------+-------+\n"
            "|  -1234567 | 中|\"… |\n"
            "|           |  @x;  |\n"
            "+-----------+-------+\n");
  EXPECT_EQ(rendered(sample(), "csv:time=ms"),
            "Time (ms),Name\n-1.234567,\"中|\"\"b\"\"\"\n,\"' @x;\"\n");
  EXPECT_EQ(rendered(sample(), "tsv:nohdrunit"), "Time\tName\n-1234567\t中|\"b\"\n\t' @x;\n");
  EXPECT_EQ(rendered(sample(), "markdown"),
            "| Time (ns) | Name |\n| --: | :-- |\n| -1,234,567 | 中\\|\"b\" |\n|  |  @x; |\n");
  EXPECT_EQ(rendered(sample(), "json"),
            "[\n  {\n    \"Time (ns)\": -1234567,\n    \"Name\": \"中|\\\"b\\\"\"\n  },\n"
            "  {\n    \"Time (ns)\": null,\n    \"Name\": \" @x;\"\n  }\n]\n");
}

TEST(Render, ALateWideCellIsNotCut) {
  std::vector<Row> rows(20'000, {"a"});
  rows.push_back({"a much longer name"});
  EXPECT_TRUE(rendered(document_of({{"N", Unit::text}}, stored_rows(rows)), "column")
                  .ends_with("a\na much longer name\n"));
}

TEST(Render, NumbersRoundAsNsysDoesAndLoseNoNanosecond) {
  EXPECT_EQ(number_text(4.25, Unit::duration, {}), "4.3");
  EXPECT_EQ(number_text(23.0 / 20, Unit::duration, {}), "1.1");
  EXPECT_EQ(number_text(int64_t{1}, Unit::bytes, {}), "0.000001");
  EXPECT_EQ(number_text(int64_t{1712195495505582988}, Unit::timestamp, parse_format(":ts=sec", {})),
            "1712195495.505582988");
}

}  // namespace
}  // namespace accelkit
