// The reader of SQLite's pages, against the SQLite library.
#include "readers/sqlite/table_file.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sqlite3.h>

#include <fstream>
#include <random>

#include "base/error.h"
#include "scratch_folder.h"

namespace accelkit::sqlite {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// A row's numbers, of which the first is its rowid, and its text.
using TableRow = std::pair<std::vector<int64_t>, std::optional<std::string>>;

class TableFileTest : public testing::Test {
 protected:
  void write(const std::string& sql, int page_bytes = 512, int reserved_bytes = 0) {
    std::filesystem::remove(path);
    sqlite3* handle = nullptr;
    sqlite3_open(path.c_str(), &handle);
    const auto execute = [&](const std::string& text) {
      EXPECT_EQ(sqlite3_exec(handle, text.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
          << sqlite3_errmsg(handle);
    };
    execute(fmt::format("PRAGMA page_size = {}", page_bytes));
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved_bytes);
    execute("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;" + sql);
    sqlite3_close(handle);
  }

  std::vector<TableRow> read_pages(RowidRange rowids = {}, size_t batch_rows = 50,
                                   const std::string& text_column = "s") const {
    const Database database(path);
    const std::vector<std::string> columns{"rowid", "c", "a", "missing", "b"};
    const TableFile table(database, "t", columns, text_column, rowids, batch_rows);
    std::vector<TableRow> rows;
    RowBatch batch;
    for (size_t index = 0; index < table.batch_count(); ++index) {
      table.read(index, batch);
      for (size_t row = 0; row < batch.size; ++row) {
        const int64_t rowid = batch.numbers[0][row];
        if (rowid < rowids.first || rowid > rowids.last) continue;
        auto& [numbers, text] = rows.emplace_back();
        for (const Column<int64_t>& column : batch.numbers) numbers.push_back(column[row]);
        if (!text_column.empty() && batch.texts[row].data() != nullptr) text = batch.texts[row];
      }
    }
    return rows;
  }

  std::vector<TableRow> ask_library(RowidRange rowids = {}) const {
    std::vector<TableRow> rows;
    Database(path).query(fmt::format("SELECT rowid, c, a, NULL, b, s IS NULL, s FROM t NOT INDEXED "
                                     "WHERE rowid BETWEEN {} AND {} ORDER BY rowid",
                                     rowids.first, rowids.last),
                         [&](ResultRow row) {
                           auto& [numbers, text] = rows.emplace_back();
                           for (int column = 0; column < 5; ++column)
                             numbers.push_back(row.number(column));
                           if (row.number(5) == 0) text = row.text(6);
                         });
    return rows;
  }

  // Without a text column, records whose headers begin alike are decoded by a remembered layout.
  void expect_same_as_library(std::span<const int64_t> rowids, std::mt19937_64& random) const {
    std::vector<TableRow> expected = ask_library();
    ASSERT_GT(expected.size(), 100U);
    ASSERT_TRUE(read_pages({}, 1 + random() % 500) == expected);
    for (auto& [numbers, text] : expected) text.reset();
    ASSERT_TRUE(read_pages({}, 1 + random() % 500, "") == expected);
    for (int i = 0; i < 6; ++i) {
      const int64_t first = rowids[random() % rowids.size()];
      const RowidRange range{first, i == 0 ? first : rowids[random() % rowids.size()]};
      ASSERT_TRUE(read_pages(range) == ask_library(range));
    }
  }

  std::string contents() const { return InputFile(path).head(1 << 20); }
  void replace(const std::string& bytes) const {
    std::filesystem::remove(path);  // Overwriting would wait for the disk.
    std::ofstream(path) << bytes;
  }

  void expect_refusal(const char* cause) const {
    EXPECT_THAT([&] { (void)read_pages(); }, ThrowsMessage<Error>(HasSubstr(cause)));
  }

  ScratchFolder folder;
  std::string path = folder.path / "t.sqlite";
};

// Returns an integer of any of the sizes that a record has.
int64_t any_integer(std::mt19937_64& random) {
  const auto bits = static_cast<int64_t>(random());
  return bits >> random() % 64;
}

std::string any_number(std::mt19937_64& random) {
  constexpr std::array others{"NULL",    "0",     "1",    "2.75",    "-1e15",   "-0.5",
                              "'12 ms'", "' -7'", "'+3'", "'words'", "x'3432'", "''"};
  if (random() % 16 == 0) return "'99999999999999999999 ns'";
  return random() % 2 == 0 ? others[random() % others.size()] : std::to_string(any_integer(random));
}

// Most long texts are near the lengths at which a record starts to overflow, or gains a page.
std::string any_text(std::mt19937_64& random, int page_bytes) {
  if (random() % 8 == 0) return "NULL";
  size_t length = random() % 12;
  if (random() % 24 == 0) length = (1 + random() % 3) * page_bytes - random() % 130;
  if (random() % 48 == 0) length = random() % (size_t{3} * page_bytes);
  std::string text(length, 'a');
  for (size_t at = 0; at < length; at += 1 + at / 64)
    text[at] = static_cast<char>('a' + random() % 26);
  return "'" + text + "'";
}

TEST_F(TableFileTest, GivesWhatTheLibraryGives) {
  constexpr std::array keys{"INTEGER", "INTEGER PRIMARY KEY", "INT PRIMARY KEY",
                            "INTEGER PRIMARY KEY DESC", "REAL"};
  constexpr std::array defaults{"", "DEFAULT -7", "DEFAULT '5 s'"};
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const int page_bytes = 512 << seed % 8;
    const int reserved_bytes = seed % 3 == 0 ? static_cast<int>(1 + random() % 32) : 0;
    std::string sql = fmt::format(
        "PRAGMA auto_vacuum = {}; BEGIN; CREATE TABLE other (x); "
        "CREATE TABLE t (a {}, v AS (a) VIRTUAL, w AS (a) STORED, s TEXT, unwanted, b);",
        random() % 3, keys[seed % keys.size()]);
    // A rowid range must be right where pages meet, so some of these are the ranges' ends.
    std::vector<int64_t> rowids;
    const auto add_rows = [&](int count, bool has_c) {
      for (int i = 0; i < count; ++i) {
        rowids.push_back(seed % 7 < 3 ? std::ssize(rowids) - 100 : any_integer(random));
        const std::string text = any_text(random, page_bytes);
        const std::string b = any_number(random);
        sql += fmt::format(
            "INSERT OR REPLACE INTO t (rowid, a, s, unwanted, b{}) VALUES ({}, {}, {}, 'u', {}{});",
            has_c ? ", c" : "", rowids.back(), rowids.back() % (int64_t{1} << 50), text, b,
            has_c ? ", " + any_number(random) : "");
        if (i % 50 == 0) sql += "INSERT INTO other VALUES (zeroblob(600));";
      }
    };
    add_rows(page_bytes == 512 ? 1500 : 200, false);
    sql += fmt::format("ALTER TABLE t ADD c {};", defaults[random() % defaults.size()]);
    add_rows(100, true);
    write(sql + "DELETE FROM t WHERE rowid % 5 = 1 OR rowid BETWEEN 20 AND 90; COMMIT", page_bytes,
          reserved_bytes);
    ASSERT_EQ(contents()[20], reserved_bytes);
    expect_same_as_library(rowids, random);
  }
}

constexpr const char* empty_table = "CREATE TABLE t (a, b, c, s);";

// With pages of 512 bytes, the table's root is the second page.
std::string table_of(int rows, int text_bytes) {
  return fmt::format(
      "{} WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
      "INSERT INTO t SELECT i, i * i, -i, printf('%.*c', {}, 'x') FROM n",
      empty_table, rows, text_bytes);
}

TEST_F(TableFileTest, ReadsAnEmptyTable) {
  write(empty_table);
  EXPECT_TRUE(read_pages().empty());
}

TEST_F(TableFileTest, ReadsATreeOfFourLevelsAndOnlyTheLeavesOfARange) {
  write(table_of(6000, 300));
  EXPECT_TRUE(read_pages() == ask_library());
  const RowidRange range{4000, 4009};
  EXPECT_TRUE(read_pages(range) == ask_library(range));
  EXPECT_LE(TableFile(Database(path), "t", {}, "", range, 1).batch_count(), 11U);
}

TEST_F(TableFileTest, RefusesAPageThatIsItsOwnChild) {
  write(table_of(100, 20));
  replace(contents().replace(512 + 8, 4, std::string("\0\0\0\2", 4)));
  expect_refusal("form a loop");
}

TEST_F(TableFileTest, RefusesRecordsThatShareTheirBytes) {
  for (const auto& [text_bytes, cause] : {std::pair{300, "overlap"}, {5000, "share pages"}}) {
    write(table_of(1, text_bytes));
    std::string bytes = contents();
    bytes[512 + 4] = 3;  // The leaf gets three cells, which are all the first.
    for (const size_t pointer : {10, 12}) bytes.replace(512 + pointer, 2, bytes.substr(512 + 8, 2));
    replace(bytes);
    expect_refusal(cause);
  }
}

TEST_F(TableFileTest, ReadsOrRefusesDamagedPages) {
  write(table_of(60, 20) + "; UPDATE t SET s = printf('%.*c', 1500, 'y') WHERE a % 20 = 0");
  const std::string whole = contents();
  std::mt19937 random(1);
  int refusals = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = whole;
    for (int change = 0; change < 4; ++change) {
      // Half of the changes go to a page's header and its pointers to cells.
      const size_t page = 1 + random() % (whole.size() / 512 - 1);
      const size_t offset = random() % (change % 2 == 0 ? 24 : 512);
      bytes[page * 512 + offset] = static_cast<char>(random());
    }
    replace(bytes);
    try {
      EXPECT_LT(read_pages().size(), whole.size());
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("damaged"));
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 100);
}

}  // namespace
}  // namespace accelkit::sqlite
