// `nsys stats`, with its options, default reports and layout. What it does not cover goes to the
// real nsys.
#include <algorithm>

#include "base/error.h"
#include "base/message.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/report_request.h"
#include "render/renderer.h"

namespace accelkit {
namespace {

// Those of nsys's defaults that concern compute.
const std::vector<std::string> default_reports{"nvtx_sum",
                                               "osrt_sum",
                                               "cuda_api_sum",
                                               "cuda_gpu_kern_sum",
                                               "cuda_gpu_mem_time_sum",
                                               "cuda_gpu_mem_size_sum"};

// Returns only if there is no real nsys.
void pass_to_real_nsys(Arguments arguments) {
  const std::string real = find_other_program("nsys");
  if (real.empty()) return;
  arguments.insert(arguments.begin(), real);
  execute(arguments);
}

// The words after "does not contain", which scripts look for.
std::string_view missing_data(std::string_view report) {
  if (report.starts_with("nvtx")) return "NV Tools Extension (NVTX) data";
  if (report == "osrt_sum") return "OS Runtime trace data";
  if (report.find("kern") != std::string_view::npos) return "CUDA kernel data";
  if (report.find("_mem_") != std::string_view::npos) return "GPU memory data";
  return report.starts_with("cuda_api") ? "CUDA trace data" : "GPU trace data";
}

class Stats {
 public:
  Stats(const ReportRequest& request, std::vector<Job> jobs)
      : request_(request), jobs_(std::move(jobs)), source_(printable(jobs_[0].source)) {}

  void run(const ReportTask& task) const {
    const Destination& destination = task.destination;
    const bool is_console = destination.kind == Destination::Kind::console;
    const std::string name(task.choice.report->name);
    say(fmt::format("Processing [{}] with [{}]{}... {}", source_, task.choice.spelled,
                    is_console ? "" : fmt::format(" to [{}]", printable(destination.name)),
                    destination.kind == Destination::Kind::file ? "" : "\n"));
    if (destination.exists() && !request_.overwrite) {
      return say(fmt::format("SKIPPED: output file {} exists.\n\n", printable(destination.name)));
    }

    const size_t rows = write(task);
    if (rows == 0) {
      say(fmt::format("SKIPPED: {} does not contain {}.\n\n", source_, missing_data(name)));
    } else if (is_console) {
      print("\n");
    } else {
      say(destination.kind == Destination::Kind::file ? "PROCESSED\n\n" : "\n");
    }
  }

  void tell_warnings() const { warnings_->tell_all(); }

 private:
  void say(const std::string& text) const {
    if (!request_.quiet) print(text);
  }

  [[nodiscard]] size_t write(const ReportTask& task) const {
    const Report& report = *task.choice.report;
    Document document = make_report(task.choice, jobs_, request_.filter, warnings_);
    size_t rows = 0;
    task.destination.write([&](Output& output) {
      if (task.destination.kind == Destination::Kind::console && task.format.is_for_people()) {
        const std::string heading = fmt::format(
            "\n ** {} ({}):\n\n", report.nsys_title.empty() ? report.title : report.nsys_title,
            task.choice.spelled);
        RowSource& first = document.tables[0].rows;
        first = [&output, heading, rows = first](const RowSink& sink) {
          bool is_first = true;
          rows([&](const Row& row) {
            if (std::exchange(is_first, false)) output.write(heading);
            sink(row);
          });
        };
      }
      Renderer renderer({task.format, output, false, document.tables.size() > 1});
      rows = renderer.write(document);
      renderer.finish();
    });
    return rows;
  }

  const ReportRequest& request_;
  std::vector<Job> jobs_;
  std::string source_;
  std::shared_ptr<Warnings> warnings_ = std::make_shared<Warnings>();
};

int stats(const Arguments& arguments) {
  ReportRequest request;
  std::optional<Arguments> paths;
  std::vector<ReportTask> tasks;
  bool uses_defaults = false;
  try {
    paths =
        parse({"nsys stats [OPTIONS] TRACE",
               "accelkit's version of `nsys stats`. `accelkit report --list` names the reports.",
               request.options()},
              {arguments.begin() + 1, arguments.end()});
    if (!paths) return 0;
    if (paths->size() != 1) throw UsageError("nsys stats takes one trace");
    uses_defaults = request.reports.empty();
    if (uses_defaults) request.reports = default_reports;
    tasks = request.tasks(*paths, {.group_digits = false, .widest_text = 100, .like_nsys = true});
  } catch (const UsageError& error) {
    pass_to_real_nsys(arguments);     // it has more reports, formats and options
    throw Error("{}", error.what());  // nsys exits with 1 for bad usage
  }

  std::vector<Job> jobs = request.open_jobs(*paths);
  if (uses_defaults && !jobs[0].unread.empty()) {
    pass_to_real_nsys(arguments);
    tell(fmt::format("{} also holds {}, which only the real nsys reports on", jobs[0].source,
                     join(jobs[0].unread, " and ")));
  }
  const Stats stats(request, std::move(jobs));
  for (const ReportTask& task : tasks) stats.run(task);
  stats.tell_warnings();
  return 0;
}

}  // namespace

int nsys_drop_in(const Arguments& arguments) {
  if (!arguments.empty() && arguments[0] == "stats") return stats(arguments);
  pass_to_real_nsys(arguments);
  throw Error(
      "this nsys is accelkit's, which has only `stats`; put the real one later in PATH for the "
      "rest");
}

}  // namespace accelkit
