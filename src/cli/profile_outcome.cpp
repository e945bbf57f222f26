#include "cli/profile_outcome.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/message.h"

#include "readers/reader.h"
#include "render/renderer.h"
#include "reports/report.h"

namespace accelkit {
namespace {

// A job's output must not scroll away under a table with a row for each launch.
constexpr size_t most_rows = 40;

// Returns whether any table had more.
bool keep_first_rows(Document& document) {
  bool was_cut = false;
  for (Table& table : document.tables) {
    std::vector<Row> rows;
    table.rows([&](const Row& row) {
      if (rows.size() < most_rows || table.at_a_glance) {
        rows.push_back(row);
      } else {
        was_cut = true;
      }
    });
    table.rows = stored_rows(std::move(rows));
  }
  return was_cut;
}

void explain_empty_capture(const ProfileRequest& request, Output& output) {
  tell(fmt::format("nothing was recorded: no process of {} loaded a collector.",
                   request.command[0]));
  if (!request.ranks.empty())
    output.write("  - The job may have none of the ranks " + request.ranks + ".\n");
  for (const std::string& reason : why_nothing_attached()) output.write("  - " + reason + '\n');
}

}  // namespace

int check_program(const std::string& name) {
  if (!find_programs(name).empty()) return 0;
  std::error_code ignored;
  const bool is_path = name.find('/') != std::string::npos;
  const bool exists = std::filesystem::exists(name, ignored);
  if (is_path && exists) {
    tell(name + ": not an executable file");
    return 126;
  }
  tell(fmt::format("{}: {}{}", name, is_path ? "no such file" : "command not found",
                   exists ? "; for the one in this folder, write ./" + name : ""));
  return 127;
}

int check_start(const Ending& ending, const std::string& program) {
  const int error = ending.start_error;
  if (error == 0) return 0;
  tell(fmt::format("cannot run {}: {}", program,
                   error == ENOENT ? "its interpreter does not exist" : strerror(error)));
  return error == ENOENT ? 127 : 126;
}

void print_outcome(const ProfileResult& result, const ProfileRequest& request, bool quiet) {
  const std::string path =
      shell_quoted((result.capture.starts_with('-') ? "./" : "") + result.capture);
  const auto warnings = std::make_shared<Warnings>();
  const std::string report(request.tool.report);
  // Made even when quiet, to learn whether anything was lost.
  Document document =
      make_report(parse_report_choice(report), {open_job(result.capture)}, {}, warnings);
  const bool was_cut = keep_first_rows(document);

  Output output(STDERR_FILENO, "standard error");
  Renderer renderer({{}, output, true, true});
  if (result.ending.left_children) {
    tell(fmt::format(
        "{} has ended, but processes that it started are running and still being recorded.",
        request.command[0]));
  }
  if (!result.attached && !result.ending.left_children) {
    explain_empty_capture(request, output);
  } else if (!quiet) {
    output.write("\n");
    renderer.write(document);
    renderer.write_paragraph(
        {fmt::format("Saved in {0}. For {1}: accelkit report -r {2} {0}", path,
                     was_cut ? "all rows" : "more", was_cut ? report : request.tool.further)});
  }
  renderer.finish();
  warnings->tell_all();
}

}  // namespace accelkit
