#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "base/error.h"
#include "base/file.h"
#include "fixtures.h"
#include "readers/reader.h"
#include "reports/report.h"
#include "scratch_folder.h"

namespace accelkit {
namespace {

namespace fs = std::filesystem;

void run_every_report(const fs::path& capture) {
  const std::vector<Job> jobs{open_job(capture)};
  for (const Report* report : all_reports()) {
    const Document document =
        make_report({report, "report"}, jobs, {}, std::make_shared<Warnings>());
    for (const Table& table : document.tables) {
      table.rows([&](const Row& row) { ASSERT_EQ(row.size(), table.columns.size()); });
    }
  }
}

// Under the sanitizers, this also shows that no damage leads to undefined behaviour.
void expect_rows_or_an_error(const char* fixture) {
  const ScratchFolder scratch;
  fs::copy(fixtures_folder() / fixture, scratch.path, fs::copy_options::recursive);
  std::vector<fs::path> files(fs::directory_iterator(scratch.path / "rank-0"), {});
  std::erase_if(files, [](const fs::path& file) { return file.extension() != ".rec"; });
  std::ranges::sort(files);

  std::mt19937 random(1);
  int refused = 0;
  constexpr int rounds = 120;
  for (int round = 0; round < rounds; ++round) {
    const fs::path& file = files[round % files.size()];
    const std::string original = InputFile(file).head(1 << 20);
    std::string damaged = original;
    for (int changes = 0; changes < 3;) {
      const size_t word = random() % damaged.size() / 8 * 8;
      if (damaged.find_first_not_of('\0', word) >= word + 8) continue;
      damaged[word + random() % 8] = static_cast<char>(random());
      ++changes;
    }
    std::ofstream(file, std::ios::binary) << damaged;
    try {
      run_every_report(scratch.path);
    } catch (const Error&) {
      ++refused;
    }
    std::ofstream(file, std::ios::binary) << original;
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, rounds);
}

TEST(DamagedCapture, GivesRowsOrAnError) {
  expect_rows_or_an_error("capture-format-1");
}

TEST(DamagedCapture, WithAccessesGivesRowsOrAnError) {
  expect_rows_or_an_error("capture-format-1-accesses");
}

}  // namespace
}  // namespace accelkit
