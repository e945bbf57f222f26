// The drop-in for Nsight Systems 2020's script of this name, which prints transfer sizes in KiB as
// CSV.
#include <algorithm>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "cli/commands.h"
#include "model/labels.h"
#include "readers/reader.h"
#include "render/cells.h"
#include "render/output.h"
#include "reports/report.h"

namespace accelkit {
namespace {

constexpr int exit_help = 25;
constexpr int exit_bad_file = 26;
constexpr int exit_no_data = 27;

constexpr const char* help =
    "usage: gpumemsizesum TRACE\n"
    "\n"
    "Sums the sizes of GPU copies and fills, in KiB, as CSV with the largest total first.\n"
    "The columns are Total, Operations (a count), Average, Minimum, Maximum and Operation.\n";

// These labels are in the order of copy_directions.
constexpr std::array<std::string_view, copy_directions.size()> old_labels{
    "memcpy Unknown",
    "memcpy HtoD",
    "memcpy DtoH",
    "memcpy HtoA",
    "memcpy AtoH",
    "memcpy AtoA",
    "memcpy AtoD",
    "memcpy DtoA",
    "memcpy DtoD",
    "memcpy HtoH",
    "memcpy PtoP",
    "Unified Memory memcpy HtoD",
    "Unified Memory memcpy DtoH",
    "Unified Memory memcpy DtoD"};

std::string old_name(const std::string& name) {
  for (size_t i = 0; i < copy_directions.size(); ++i) {
    if (name.ends_with(fmt::format("memcpy {}]", copy_directions[i]))) {
      return fmt::format("[CUDA {}]", old_labels[i]);
    }
  }
  return name == "[memset]" ? "[CUDA memset]" : name;
}

std::string rows_for(const std::string& path) {
  const auto warnings = std::make_shared<Warnings>();
  const Job job = open_job(path, {.keeps_nsight_files_whole = true});
  const Table sizes =
      make_report(parse_report_choice("cuda_gpu_mem_size_sum"), {job}, {}, warnings).tables[0];
  const Format format{.bytes = byte_scale("KiB")};
  std::string text;
  sizes.rows([&](const Row& row) {
    const auto cell = [&](std::string_view title) -> const Cell& {
      return row[std::ranges::find(sizes.columns, title, &Heading::title) - sizes.columns.begin()];
    };
    const auto kib = [&](std::string_view title) {
      return number_text(cell(title), Unit::bytes, format);
    };
    text += fmt::format("{},{},{},{},{},{}\n", kib("Total"), std::get<int64_t>(cell("Count")),
                        kib("Avg"), kib("Min"), kib("Max"),
                        csv_quoted(printable(old_name(std::get<std::string>(cell("Operation"))))));
  });
  warnings->tell_all();
  return text;
}

}  // namespace

int gpumemsizesum_drop_in(const Arguments& arguments) {
  if (arguments.size() != 1 || arguments[0] == "--help" || arguments[0] == "-h") {
    if (arguments.size() > 1) tell("gpumemsizesum takes one trace");
    print(help);
    return exit_help;
  }
  std::string rows;
  try {
    rows = rows_for(arguments[0]);
  } catch (const std::runtime_error& error) {
    tell(error.what());
    return exit_bad_file;
  }
  if (rows.empty()) {
    fputs((printable(arguments[0]) + " does not contain CUDA memory data.\n").c_str(), stderr);
    return exit_no_data;
  }
  print("Total,Operations,Average,Minimum,Maximum,Operation\n" + rows);
  return 0;
}

}  // namespace accelkit
