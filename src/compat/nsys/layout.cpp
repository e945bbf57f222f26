#include "compat/nsys/layout.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "cli/shared_reading.h"
#include "model/spans.h"
#include "render/renderer.h"
#include "reports/top_rows.h"

namespace accelkit {
namespace {

// Returns the words after "does not contain", which scripts look for, or none if the job has such
// data.
std::string_view missing_data(std::string_view report, const Job& job) {
  const auto unless_any = [&](std::span<const Kind> kinds, std::string_view words) {
    const bool has_any = std::ranges::any_of(job.ranks, [&](const auto& read_rank) {
      return read_rank(Needs().add(kinds, {Value::start})).has_any(kinds);
    });
    return has_any ? "" : words;
  };
  const auto unless_spans = [&](std::string_view category, std::string_view words) {
    const bool has_any = std::ranges::any_of(job.ranks, [&](const auto& read_rank) {
      return read_rank(Needs().add(Kind::span, {Ref::category}))
          .names.any_of([&](const std::string& name) { return name == category; });
    });
    return has_any ? "" : words;
  };
  if (report == "openmp_sum") return unless_spans(span_category::openmp, "OpenMP event data");
  if (report == "openacc_sum") return unless_spans(span_category::openacc, "OpenACC event data");
  if (report == "syscall_sum") return unless_spans(span_category::system_call, "syscall data");
  if (report == "network_congestion")
    return unless_spans(span_category::send_waits, "NIC or IB switch metrics");
  if (report == "um_cpu_page_faults_sum")
    return unless_any(std::array{Kind::host_fault}, "CUDA Unified Memory CPU page faults data");
  if (report.starts_with("nvtx"))
    return unless_any(std::array{Kind::range}, "NV Tools Extension (NVTX) data");
  if (report.starts_with("mpi"))
    return unless_any(std::array{Kind::communication}, "MPI event data");
  if (report.starts_with("um_")) return "CUDA Unified Memory data";
  if (report == "osrt_sum") return unless_any(std::array{Kind::os_call}, "OS Runtime trace data");
  if (report.starts_with("cuda_api")) return unless_any(std::array{Kind::call}, "CUDA trace data");
  if (report.starts_with("cuda_gpu_mem")) return unless_any(transfer_kinds, "GPU memory data");
  if (report.find("kern") == std::string_view::npos)
    return unless_any(device_work, "GPU trace data");
  return unless_any(std::array{Kind::kernel}, "CUDA kernel data");
}

// What `nsys analyze` says above a rule's rows. Empty for any other report.
std::string_view advice_of(const Report& report) {
  static const std::map<const Report*, std::string_view> advice{
      {&sync_calls,
       "The host waits in these calls, and queues nothing meanwhile. Wait less often, or\norder "
       "streams with events."},
      {&pageable_async_copies,
       "These copies block the host, since their memory is pageable. Pin it."},
      {&blocking_copies, "These copies block the host. Use the Async calls, with pinned memory."},
      {&blocking_fills, "These fills block the host. Use the Async calls."},
      {&device_gaps,
       "The GPU had nothing to do at these times. `accelkit report -r findings` says why."},
      {&low_use,
       "The GPU was little used at these times. `accelkit report -r findings` says why."}};
  return advice.contains(&report) ? advice.at(&report) : "";
}

std::string heading_of(const Report& report) {
  return fmt::format("\n ** {} ({}):\n\n",
                     report.nsys_title.empty() ? report.title : report.nsys_title, report.name);
}

size_t write_rows(const ReportTask& task, Document document, const std::string& heading) {
  size_t count = 0;
  task.destination.write([&](Output& output) {
    RowSource& first = document.tables[0].rows;
    first = [&output, &heading, rows = first](const RowSink& sink) {
      bool is_first = true;
      rows([&](const Row& row) {
        if (std::exchange(is_first, false)) output.write(heading);
        sink(row);
      });
    };
    Renderer renderer({task.format, output, false, document.tables.size() > 1});
    count = renderer.write(document);
    renderer.finish();
  });
  return count;
}

}  // namespace

Format nsys_format() {
  return {.group_digits = false, .widest_text = 100, .like_nsys = true};
}

void write_as_nsys_does(const ReportTask& task, const ReportRequest& request, const Job& job,
                        const std::shared_ptr<Warnings>& warnings) {
  const auto say = [&](const std::string& text) {
    if (!request.quiet) print(text);
  };
  const std::string source = printable(job.source);
  const std::string target = printable(task.destination.name);
  const bool is_console = task.destination.kind == Destination::Kind::console;
  const bool is_file = task.destination.kind == Destination::Kind::file;
  say(fmt::format("Processing [{}] with [{}]{}... {}", source, task.choice.spelled,
                  is_console ? "" : " to [" + target + "]", is_file ? "" : "\n"));
  if (task.destination.exists() && !request.overwrite) {
    return say(fmt::format("SKIPPED: output file {} exists.\n\n", target));
  }

  const Report& report = *task.choice.report;
  const std::string heading = is_console && task.format.is_for_people() ? heading_of(report) : "";
  const std::string_view advice = advice_of(report);
  const bool is_explained = !advice.empty() && !heading.empty();
  const ReportOptions options = options_for(task.choice, request.report_options);
  const size_t rows = write_rows(task, make_report(task.choice, {job}, options, warnings),
                                 is_explained ? fmt::format("{}{}\n\n", heading, advice) : heading);
  if (is_explained && rows == 0) return print(heading + "There were no problems detected.\n\n");
  const auto given_limit = task.choice.arguments.find("rows");
  const int64_t limit =
      given_limit == task.choice.arguments.end() ? row_limit.preset : given_limit->second;
  if (is_explained && std::cmp_equal(rows, limit)) {
    print(fmt::format("\nOnly the top {} results are displayed; :rows=-1 shows all.\n", rows));
  }
  if (is_file) say(rows > 0 ? "PROCESSED\n" : "PROCESSED (EMPTY RESULTS)\n");
  if (rows > 0) return is_console ? print("\n") : say("\n");
  if (!advice.empty()) return say("\n");
  if (request.quiet) return;
  if (const std::string_view missing = missing_data(report.name, job); !missing.empty()) {
    say(fmt::format("SKIPPED: {} does not contain {}.\n", source, missing));
  } else if (!heading.empty()) {
    say(heading + "Report was successfully run, but no data was returned.\n");
  }
  say("\n");
}

}  // namespace accelkit
