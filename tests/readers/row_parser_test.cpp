#include "readers/csv/row_parser.h"

#include <gtest/gtest.h>

#include <random>

namespace accelkit::csv {
namespace {

using Rows = std::vector<RowParser::Cells>;

Rows parse(std::string_view text, size_t piece = 100, char delimiter = ',') {
  Rows rows;
  RowParser parser(delimiter, [&](RowParser::Cells& cells, size_t) { rows.push_back(cells); });
  for (size_t at = 0; at < text.size(); at += piece) parser.feed(text.substr(at, piece));
  parser.finish();
  return rows;
}

TEST(RowParser, DropsBlanksAroundCellsAndEmptyLines) {
  EXPECT_EQ(parse(" a b\t, \" c \" ,\n \n\r\n,"), (Rows{{"a b", " c ", ""}, {"", ""}}));
  EXPECT_EQ(parse("\ta \t\tb", 100, '\t'), (Rows{{"", "a", "", "b"}}));
}

TEST(RowParser, KeepsStrayQuotes) {
  EXPECT_EQ(parse(R"(5" disk,"f("x") const","a" "b","open)"),
            (Rows{{"5\" disk", "f(\"x\") const", "a\" \"b", "open"}}));
}

TEST(RowParser, CountsEachKindOfLineEndOnce) {
  std::vector<size_t> lines;
  RowParser parser(',', [&](RowParser::Cells&, size_t line) { lines.push_back(line); });
  for (const char* piece : {"a\r", "\nb\rc\n\n", "\"d\r\ne\"\n"}) parser.feed(piece);
  EXPECT_EQ(lines, (std::vector<size_t>{1, 2, 3, 6}));
}

TEST(RowParser, ReadsBackAnyQuotedCellsInAnyPieces) {
  std::mt19937 random(1);
  const std::string_view alphabet = "a\", \t\r\n";
  for (int trial = 0; trial < 2000; ++trial) {
    Rows rows(2, RowParser::Cells(1 + (random() % 3)));
    std::string text;
    for (RowParser::Cells& row : rows) {
      for (std::string& cell : row) {
        cell.resize(random() % 5);
        text += '"';
        for (char& c : cell) {
          c = alphabet[random() % alphabet.size()];
          text.append(c == '"' ? 2 : 1, c);
        }
        text += "\",";
      }
      text.back() = '\n';
    }
    ASSERT_EQ(parse(text, 1 + (random() % 8)), rows) << text;
  }
}

}  // namespace
}  // namespace accelkit::csv
