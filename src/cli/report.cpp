#include <algorithm>

#include "base/error.h"
#include "base/message.h"
#include "cli/commands.h"
#include "cli/report_request.h"
#include "render/renderer.h"

namespace accelkit {
namespace {

void list_reports(const ReportRequest& request) {
  if (!request.outputs.empty()) throw UsageError("--list writes to stdout, and takes no -o");
  std::vector<Row> rows;
  for (const Report* report : all_reports()) {
    rows.push_back({std::string(report->short_name), std::string(report->name),
                    std::string(report->old_name), std::string(report->title)});
  }
  const Format format = parse_format(request.formats.empty() ? "" : request.formats[0], {});
  Destination().write([&](Output& output) {
    Renderer renderer({format, output, false, false});
    renderer.write(document_of({{"Short name", Unit::text},
                                {"Name", Unit::text},
                                {"Old name", Unit::text},
                                {"Shows", Unit::text}},
                               stored_rows(rows)));
    renderer.finish();
  });
}

// Tasks that share a destination and a format make one output.
std::vector<std::vector<ReportTask>> group_tasks(const std::vector<ReportTask>& tasks,
                                                 bool overwrite) {
  std::vector<std::vector<ReportTask>> groups;
  for (const ReportTask& task : tasks) {
    const Destination& destination = task.destination;
    if (destination.exists() && !overwrite) {
      throw Error("{} exists; give -o another name, or add --force-overwrite", destination.name);
    }
    const bool is_file = destination.kind == Destination::Kind::file;
    auto group = std::ranges::find_if(groups, [&](const auto& other) {
      return other[0].destination == destination && (is_file || other[0].format == task.format);
    });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->push_back(task);
    if (group->front().format != task.format) {
      throw UsageError("{} is to be written in two formats; give -o a name for each",
                       destination.name);
    }
  }
  return groups;
}

void write_group(const std::vector<ReportTask>& tasks, const std::vector<Job>& jobs,
                 const ReportRequest& request, const std::shared_ptr<Warnings>& warnings) {
  std::vector<Document> documents;
  documents.reserve(tasks.size());
  for (const ReportTask& task : tasks) {
    documents.push_back(make_report(task.choice, jobs, request.report_options, warnings));
  }
  const Destination& destination = tasks[0].destination;
  const bool is_file = destination.kind == Destination::Kind::file;
  const bool several_tables = documents.size() > 1 || documents[0].tables.size() > 1;

  std::vector<std::string> empty_reports;
  destination.write([&](Output& output) {
    Renderer renderer({tasks[0].format, output, !request.quiet, several_tables});
    for (size_t i = 0; i < tasks.size(); ++i) {
      const bool has_rows = renderer.write(documents[i]) > 0;
      if (!has_rows && documents[i].lead.empty()) empty_reports.push_back(tasks[i].choice.spelled);
    }
    if (is_file) renderer.write_paragraph(warnings->list());  // it will be read without our stderr
    renderer.finish();
  });
  if (request.quiet) return;
  for (const std::string& name : empty_reports) {
    tell(fmt::format("{} has no rows{}", name,
                     request.report_options.filter.is_set() ? " in the filter's time" : ""));
  }
  if (is_file) tell("wrote " + destination.name);
}

}  // namespace

int report_command(const Arguments& arguments) {
  ReportRequest request;
  bool wants_list = false;
  CommandLine command_line{"accelkit report [OPTIONS] TRACE...",
                           "Prints tables from captures, and from the traces of Nsight Systems, "
                           "PyTorch, ROCm and Ascend.\n"
                           "Without -r, it prints the overview; `-r findings` says what to fix.",
                           request.options()};
  command_line.options.push_back({0, "list", nullptr, "name the reports", store(wants_list)});
  const std::optional<Arguments> paths = parse(command_line, arguments);
  if (!paths) return 0;
  if (wants_list) {
    list_reports(request);
    return 0;
  }
  if (paths->empty()) throw UsageError("report needs a trace: {}", command_line.usage);
  if (request.reports.empty()) request.reports = {"overview"};

  std::vector<ReportTask> all;
  for (const auto& triple : request.triples()) all.push_back(request.task(triple, *paths, {}));
  const auto groups = group_tasks(all, request.overwrite);
  const std::vector<Job> jobs = request.open_jobs(*paths);
  const auto warnings = std::make_shared<Warnings>();
  for (const auto& tasks : groups) write_group(tasks, jobs, request, warnings);
  warnings->tell_all();
  return 0;
}

}  // namespace accelkit
