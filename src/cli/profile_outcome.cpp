#include "cli/profile_outcome.h"

#include <unistd.h>

#include "base/message.h"
#include "base/paths.h"
#include "base/status_line.h"
#include "cli/report_writer.h"
#include "profile/collectors.h"
#include "profile/program_name.h"
#include "readers/capture/reader.h"
#include "readers/reader.h"
#include "render/renderer.h"
#include "reports/incidents/hang.h"
#include "reports/overview.h"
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
      if (rows.size() < most_rows || table.is_compact) {
        rows.push_back(row);
      } else {
        was_cut = true;
      }
    });
    table.rows = stored_rows(std::move(rows));
  }
  return was_cut;
}

// One that has rows, as far as the overview tells.
std::string_view further_report(const Tool& tool, const Document& digest) {
  if (tool.detail != Detail::timeline) return tool.further;
  for (const std::string_view name : {tool.further, std::string_view("ranges")}) {
    bool has_rows = false;
    for (const Table& table : digest.tables) {
      if (table.name == fmt::format("{}.{}", tool.report, name))
        table.rows([&](const Row&) { has_rows = true; });
    }
    if (has_rows) return name;
  }
  return "ranks";
}

void explain_empty_capture(const ProfileRequest& request, ExitStatus status, Output& output) {
  if (!status.ok()) {
    return tell(fmt::format("nothing was recorded: {} {} before it loaded a collector.",
                            program_name(request.command), status.describe()));
  }
  tell(fmt::format("nothing was recorded: no process of {} loaded a collector.",
                   program_name(request.command)));
  if (!request.ranks.empty())
    output.write("  - The job may have none of the ranks " + request.ranks + ".\n");
  for (const std::string& reason : why_nothing_attached()) output.write("  - " + reason + '\n');
}

}  // namespace

void store_overview(const ProfileRequest& request, const std::string& capture,
                    const capture::Rank& rank) {
  if (rank.count < 2 || !request.ranks.empty() || request.tool.detail != Detail::timeline) return;
  try {
    capture::store_rank_result(capture, rank.number,
                               [&](const Job& job) { return overview_to_store(job, rank.count); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The result is only a cache. Whoever then reads the records meets the same fault, and tells
    // it.
  }
}

std::vector<std::string> describe_hang(const std::string& capture, int64_t least_stall) {
  const std::optional<Incident> hang = find_hang(open_job(capture).read_states(), least_stall);
  return hang ? hang->sentences : std::vector<std::string>();
}

void print_incident(const std::string& capture) {
  const std::optional<Incident> incident = find_incident(open_job(capture).read_states());
  for (const std::string& sentence : incident.value_or(Incident()).sentences) tell(sentence);
}

void print_outcome(const ProfileResult& result, const ProfileRequest& request, bool quiet) {
  const std::string path = shell_quoted(as_operand(result.capture));
  const auto warnings = std::make_shared<Warnings>();
  const Job job = open_job(result.capture);
  // Even when quiet we must learn whether anything was lost, which the cheapest report tells too.
  // With several ranks that is the overview, since they have stored their parts of it.
  const bool wants_kernels =
      quiet && request.tool.detail == Detail::timeline && job.ranks.size() == 1;
  const std::string report(wants_kernels ? "kernels" : request.tool.report);
  allow_stages(!quiet);
  const ReportView view({parse_report_choice(report)}, "", false, {});
  Document document = make_report(view.task().choice, {job}, {}, warnings);
  const bool was_cut = keep_first_rows(document);

  Output output(STDERR_FILENO, "standard error");
  Renderer renderer({{}, output, true, true});
  if (result.ending.left_children) {
    tell(fmt::format(
        "{} has ended, but processes that it started are running and still being recorded.",
        request.command[0]));
  }
  if (!result.attached && !result.ending.left_children) {
    explain_empty_capture(request, result.ending.status, output);
  } else if (!quiet) {
    output.write("\n");
    ViewWriter(renderer, false, true).write(view, document);
    renderer.write_paragraph({fmt::format(
        "Saved in {0}. For {1}: accelkit report -r {2} {0}", path, was_cut ? "all rows" : "more",
        was_cut ? report : further_report(request.tool, document))});
  }
  renderer.finish();
  warnings->tell_all();
}

}  // namespace accelkit
